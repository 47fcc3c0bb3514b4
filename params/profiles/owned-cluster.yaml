# A team owns 32 A100s, and asks whether to keep using them as demand grows and rents fall.
schema: 1
extends: shared/organization.yaml
proposal:
  id: owned-cluster
  title: Keep or replace our A100 cluster
  start: 2027-01-01
  plan:
    - {accelerator: a100-80gb}
finance:
  price_change_per_year: -25% to -5%
team:
  incumbent: a100-80gb
owned:
  - {accelerator: a100-80gb, chips: 32}
workloads:
  - name: support-chat
    kind: serving
    model: qwen3-32b
    precisions: [bf16, fp8]
    input_tokens: 2000
    output_tokens: 300
    average_requests_per_second: 3 to 5
    growth_per_year: 30% to 70%
    max_ttft_ms: 2000
    max_tpot_ms: 60
  - name: monthly-tune
    kind: finetuning
    model: qwen3-32b
    tokens: 2B
    deadline_days: 7
    runs_per_year: 12
