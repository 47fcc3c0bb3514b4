# Coding agents send long prompts that are mostly cached. Should the team host an open model, or pay by the token?
# The quote is an illustration.
schema: 1
proposal:
  id: coding-agents
  title: Host an open model for our coding agents
  start: 2027-01-01
  plan:
    - {accelerator: b200}
finance:
  horizon_years: 2
team:
  engineers: 3
  platforms: [cuda]
workloads:
  - name: agents
    kind: serving
    model: deepseek-v3
    precisions: [fp8, fp4]
    acceptable_models: [claude-sonnet-5-5, gpt-6.2-sol]
    input_tokens: 60k
    output_tokens: 700
    cache_hit_rate: 93%
    average_requests_per_second: 0.3 to 0.6
    peak_to_average: 3
    growth_per_year: 20% to 60%
    max_tpot_ms: 30
quotes:
  - {procurement: per-token, provider: anthropic, model: claude-sonnet-5-5, input_price: 1.70, cached_input_price: 0.085, output_price: 8.50}
