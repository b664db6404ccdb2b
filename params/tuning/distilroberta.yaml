# LARO from its pretrained start, in short runs.
params: laptop
recipe: laro
fixed:
  output_dir: runs/tuning
  pair_languages: [es]
  dev_pairs: 200
  dev_evaluations: 2
  laro_start: distilbert/distilroberta-base
  laro_optimizer: adamw
  laro_embedding_rate_factor: 1
  laro_warmup: 0.2
  laro_steps: 100
  laro_batch_tokens: 1024
trials:
- {laro_start_intact: false, laro_rate: 0.00005}
- {laro_start_intact: true, laro_rate: 0.00005}
- {laro_start_intact: true, laro_rate: 0.0002}
