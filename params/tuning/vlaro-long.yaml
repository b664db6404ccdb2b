# The best recipe of vlaro.yaml, for about ten passes over the same pairs. Noise that is useless in
# four passes may pay once the pairs can be memorised.
params: quick
recipe: vlaro
fixed:
  output_dir: runs/tuning-vlaro
  pair_languages: [hu]
  pair_vocabulary: 4096
  max_pairs: 24000
  dev_pairs: 7000
  dev_evaluations: 1
  vlaro_steps: 1500
  vlaro_layers: 1
  vlaro_width: 384
  vlaro_heads: 6
  vlaro_feed_forward: 384
  vlaro_rate: 0.0015
  vlaro_embedding_rate_factor: 12
  vlaro_ranking_margin: 0.5
  vlaro_beta: 0.03
  vlaro_weight_decay: 0.01
  vlaro_joined_share: 0.15
  vlaro_named_share: 0.25
trials:
- {}
- {vlaro_token_dropout: 0.1, vlaro_subword_dropout: 0.1, vlaro_weight_decay: 0.1}
