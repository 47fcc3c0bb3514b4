# A defect detector watches one camera at each of 250 stations on a production line.
schema: 1
proposal:
  id: vision-inspection
  title: Visual inspection at 250 stations
  start: 2027-01-01
  plan:
    - {accelerator: hailo-8l}
finance:
  horizon_years: 5
team:
  engineers: 2
workloads:
  - name: inspection
    kind: edge
    operations_per_frame: 30G   # a small object detector; a multiply-add counts as two
    memory_gb: 0.05
    precisions: [int8]
    frames_per_second: 30
    devices: 250
    max_watts: 30
    duty_cycle: 60% to 90%
