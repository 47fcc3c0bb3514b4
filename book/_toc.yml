# The order of the chapters. To add one, put NAME.ipynb or NAME.md in this folder and list it here.
format: jb-book
root: decision
chapters:
  - file: workloads
  - file: options
  - file: training
  - file: latency
  - file: cost
  - file: facility
  - file: checklists
  - file: confidence
  - file: adoption
  - file: tracking
  - file: changes
  - file: evidence
