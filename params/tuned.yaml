# V-LARO with the settings that its dev trials chose, on all seven languages. It has not been run to
# its end. A step takes 0.9 s on two cores with bf16, so expect two hours.
# onevec run params/tuned.yaml --only vlaro
profile: laptop
pair_vocabulary: 24576
pair_temperature: 2.0
vlaro_bundled: false
vlaro_width: 384
vlaro_heads: 6
vlaro_decoder_layers: 2
vlaro_steps: 8000
vlaro_batch_tokens: 8192
vlaro_rate: 0.0015
vlaro_embedding_rate_factor: 12
vlaro_warmup: 0.02
vlaro_weight_decay: 0.02
vlaro_ranking_margin: 0.5
vlaro_beta: 0.03
vlaro_joined_share: 0.15
vlaro_named_share: 0.25
