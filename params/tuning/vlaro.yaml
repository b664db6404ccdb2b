# V-LARO's recipe, on a part of the Hungarian pairs, for about four passes. Every trial takes about
# as long as the first. A tenth of all the pairs, news too, are dev data.
params: quick
recipe: vlaro
fixed:
  output_dir: runs/tuning-vlaro
  pair_languages: [hu]
  pair_vocabulary: 4096
  max_pairs: 24000
  dev_pairs: 7000
  dev_evaluations: 1
  vlaro_steps: 600
  vlaro_weight_decay: 0.01
  vlaro_beta: 0.26
  vlaro_ranking_margin: 0.2
  vlaro_joined_share: 0.15
  vlaro_named_share: 0.25
trials:
- {}
- {vlaro_weight_decay: 0.2}
- {vlaro_layers: 1, vlaro_steps: 900}
- {vlaro_beta: 0.03}
- {vlaro_beta: 0.03, vlaro_ranking_margin: 0.4}
- {vlaro_beta: 0.03, vlaro_rate: 0.001, vlaro_embedding_rate_factor: 20}
- {vlaro_beta: 0.03, vlaro_rate: 0.002, vlaro_embedding_rate_factor: 20, vlaro_weight_decay: 0.1}
- {vlaro_beta: 0.03, vlaro_layers: 1, vlaro_width: 384, vlaro_heads: 6, vlaro_feed_forward: 384, vlaro_steps: 600}
- {vlaro_beta: 0.03, vlaro_layers: 1, vlaro_width: 384, vlaro_heads: 6, vlaro_feed_forward: 384, vlaro_rate: 0.0015, vlaro_embedding_rate_factor: 12, vlaro_ranking_margin: 0.5}
- {vlaro_beta: 0.03, vlaro_layers: 1, vlaro_width: 384, vlaro_heads: 6, vlaro_feed_forward: 384, vlaro_rate: 0.0015, vlaro_embedding_rate_factor: 12, vlaro_ranking_margin: 0.5, pair_vocabulary: 2048}
