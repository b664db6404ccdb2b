# LARO's proof of concept at a very small budget, beside the quick profile's LARO.
# onevec run params/distilroberta.yaml --only laro
profile: quick
output_dir: runs/quick
translation_rows: 20
beams: 2
variants:
  laro-distilroberta:
    pair_languages: [es]
    max_pairs: 20000
    dev_pairs: 50
    dev_evaluations: 2
    laro_start: distilbert/distilroberta-base
    laro_optimizer: adamw
    laro_rate: 0.0002
    laro_embedding_rate_factor: 1
    laro_steps: 80
    laro_batch_tokens: 512
