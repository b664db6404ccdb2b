# LARO from scratch, in short runs.
params: quick
recipe: laro
fixed: {dev_evaluations: 1, laro_steps: 200}
trials:
- {laro_pooling: first, laro_rate: 0.001, laro_warmup: 0.05}
- {laro_pooling: first, laro_rate: 0.003, laro_warmup: 0.05}
- {laro_pooling: first, laro_rate: 0.003, laro_warmup: 0.25}
- {laro_pooling: first, laro_rate: 0.008, laro_warmup: 0.25}
- {laro_pooling: mean, laro_rate: 0.001, laro_warmup: 0.05}
- {laro_pooling: mean, laro_rate: 0.003, laro_warmup: 0.05}
