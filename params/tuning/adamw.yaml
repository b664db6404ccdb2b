# The rate of the plain baseline in `onevec bench convergence`.
params: quick
recipe: vlaro
fixed: {dev_evaluations: 1, vlaro_steps: 400, vlaro_optimizer: adamw, vlaro_embedding_rate_factor: 1,
  precision: fp32}
trials:
- {vlaro_rate: 0.0005}
- {vlaro_rate: 0.001}
- {vlaro_rate: 0.002}
- {vlaro_rate: 0.004}
