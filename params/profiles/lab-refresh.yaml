# A lab runs RL, evaluations and serving on 256 H100s of its own and 128 reserved ones. The reservation ends in
# September. Should it refresh now, extend the reservation, or wait for a later offer? The quotes are illustrative.
schema: 1
proposal:
  id: lab-refresh
  title: Refresh, extend or wait
  start: 2027-01-01
  plan:
    - {accelerator: b200, procurement: purchase, workloads: [rl]}
finance:
  horizon_years: 3
team:
  engineers: 6
  incumbent: h100-sxm
facility:
  site: own
  power_limit_kw: 450
  rack_limit_kw: 45
  power_price_per_kwh: 0.10
  pue: 1.35
consider:
  accelerators: [h100-sxm, b200, b300]
  quotes_only: true
owned:
  - {accelerator: h100-sxm, chips: 256, bought: 2024-03-01, resale_value: $14k to $20k, support_per_year: 4%}
commitments:
  - {accelerator: h100-sxm, provider: coreweave, chips: 128, price: 2.60, per: chip-hour, ends: 2027-09-30}
quotes:
  # Extend.
  - {accelerator: h100-sxm, provider: coreweave, procurement: reserved, term_months: 12, price: 2.30, per: chip-hour}
  - {accelerator: h100-sxm, provider: coreweave, procurement: on-demand, price: 3.90, per: chip-hour}
  # Refresh now.
  - {accelerator: b200, provider: reseller, procurement: purchase, price: $460k, per: node, chips: 8, lead_time_months: 3 to 5}
  # Wait.
  - accelerator: b300
    provider: nebius
    procurement: reserved
    term_months: 24
    price: 4.60
    per: chip-hour
    discount: 8%
    prepayment: 20%
    credits: $250k
    min_chips: 64
    available_from: 2028-01-01
workloads:
  - name: rl
    kind: rl
    model: qwen3-235b-a22b
    precisions: [bf16, fp8]
    rollouts: 16M
    input_tokens: 4k
    output_tokens: 8k
    deadline_days: 21
    runs_per_year: 12
  - name: evaluations
    kind: batch
    model: qwen3-235b-a22b
    precisions: [fp8]
    requests_per_month: 15M
    input_tokens: 3k
    output_tokens: 2k
    deadline_hours: 24
  - name: assistant
    kind: serving
    model: qwen3-235b-a22b
    precisions: [fp8]
    input_tokens: 4k
    output_tokens: 800
    average_requests_per_second: 8 to 12
    peak_to_average: 2.5
    growth_per_year: 20% to 50%
    max_ttft_ms: 3000
    max_tpot_ms: 50
