# A Silicon Playbook profile. Only a title and one workload are required; the report lists every default.
# Write numbers as you would say them: 70B, 12k, $5M, 10%. Write `a to b` where you are unsure.
# `playbook check` lists any problems, and `playbook schema` prints every key, for your editor.
schema: 1
proposal:
  title: My proposal
  # id: my-proposal            # names the history in reports/; made from the title if left out
  # start: 2027-01-01
  # plan:                      # what is asked for; the report then approves or rejects it
  #   - {accelerator: h100-sxm, procurement: purchase, chips: 8}
finance:
  horizon_years: 3
  # budget: $2M
  # discount_rate: 10%
team:
  engineers: 3                 # who could work on a port
  platforms: [cuda]            # what you already run
  # incumbent: h100-sxm        # what does this work today
workloads:
  - name: chat
    kind: serving              # or pretraining, finetuning, sweep, rl, batch, edge
    model: llama-3.1-8b        # a catalogue name, the path of a config.json, or {params: 8B}
    precisions: [bf16, fp8]    # the formats whose quality you accept
    average_requests_per_second: 5 to 10
    input_tokens: 1000
    output_tokens: 250
    max_ttft_ms: 1000          # the limit on the time to the first token
    max_tpot_ms: 50            # and on the time for each later one
  # - name: tune
  #   kind: finetuning
  #   model: llama-3.1-8b
  #   tokens: 500M
  #   deadline_days: 2
  #   runs_per_year: 12
# quotes:
#   - {accelerator: h100-sxm, provider: my-cloud, procurement: reserved-1y, price: 2.10, per: chip-hour}
