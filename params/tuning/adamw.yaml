# The rate of the plain baseline in `onevec bench convergence`, with that benchmark's 50 warm-up steps.
params: quick
recipe: vlaro
fixed:
  dev_evaluations: 1
  vlaro_steps: 150
  vlaro_warmup: 0.333
  vlaro_beta: 0
  vlaro_ranking_margin: 0.2
  vlaro_joined_share: 0
  vlaro_named_share: 0
  vlaro_optimizer: adamw
  vlaro_embedding_rate_factor: 1
  precision: fp32
trials:
- {vlaro_rate: 0.001}
- {vlaro_rate: 0.002}
- {vlaro_rate: 0.004}
- {vlaro_rate: 0.008}
