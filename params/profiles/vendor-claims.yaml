# Three sales pitches are checked against physics and published runs. The claims and the quote are illustrations.
schema: 1
extends: shared/organization.yaml
proposal:
  id: vendor-claims
  title: Check the pitches for a 70B coding assistant
  start: 2027-01-01
  plan:
    - {accelerator: mi300x, provider: reseller}
team:
  incumbent: h100-sxm
consider:
  accelerators: [h100-sxm, h200, b200, mi300x]
workloads:
  - name: adaptation
    kind: pretraining
    model: llama-3.1-70b
    tokens: 100B
    sequence_length: 8192
    deadline_days: 30
    runs_per_year: 4
    architecture_changes: rarely
  - name: completions
    kind: serving
    model: llama-3.1-70b
    precisions: [bf16, fp8]
    input_tokens: 3000
    output_tokens: 200
    average_requests_per_second: 10 to 20
    max_ttft_ms: 1500
    max_tpot_ms: 40
quotes:
  - accelerator: mi300x
    provider: reseller
    procurement: reserved-1y
    price: 15.20
    per: instance-hour
    chips: 8
    valid_until: 2027-06-30
claims:
  - accelerator: h200
    workload: adaptation
    chips: 256
    tokens_per_second: 210k
    source: A cloud's benchmark page
  - accelerator: mi300x
    workload: adaptation
    chips: 256
    tokens_per_second: 560k
    source: A reseller's slides
  - accelerator: b200
    workload: completions
    chips: 1
    precision: fp8
    tpot_ms: 4
    source: A sales call
