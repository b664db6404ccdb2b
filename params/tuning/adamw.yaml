# The rate of the plain baseline in `onevec bench convergence`, in short runs.
params: quick
recipe: vlaro
fixed: {dev_evaluations: 1, vlaro_steps: 120, vlaro_optimizer: adamw, vlaro_embedding_rate_factor: 1, precision: fp32}
trials:
- {vlaro_rate: 0.0007}
- {vlaro_rate: 0.002}
- {vlaro_rate: 0.005}
