# Three clouds bid for the same training, on different terms. The sponsor favours the lowest hourly rate.
# The quotes are illustrations.
schema: 1
proposal:
  id: three-bids
  title: Sign the five-year B200 contract
  start: 2027-02-01
  plan:
    - {accelerator: b200, provider: crusoe, term_months: 60}
finance:
  horizon_years: 3
team:
  platforms: [cuda]
consider:
  quotes_only: true
workloads:
  - name: pretraining
    kind: pretraining
    model: llama-3.1-70b
    tokens: 2T
    deadline_days: 60
    runs_per_year: 5
quotes:
  - accelerator: b200
    provider: crusoe
    procurement: reserved
    term_months: 60
    price: 2.95
    per: chip-hour
    prepayment: 10%
  - accelerator: b200
    provider: coreweave
    procurement: reserved-3y
    price: 3.70
    per: chip-hour
    discount: 8%
    prepayment: 25%
    min_chips: 128
  - accelerator: b200
    provider: nebius
    procurement: reserved-1y
    price: 4.10
    per: chip-hour
    credits: $500k
    valid_until: 2027-03-31
