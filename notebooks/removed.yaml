# Former parameters, with the values that the notebooks' cells now have. A params file may still
# give such a value. Any other is an error that points to CHANGELOG.md.
min_characters: 2
pair_max_characters: 1000
max_tokens: 128
pair_max_tokens: 300
pair_temperature: 2.0
finetune_pretrained_rate: 0.00003
frozen_rates: [0.00001, 0.01]
finetuned_rates: [0.00001, 0.001]
bivase_embedding_width: 0
bivase_pooling: mean
bivase_schedule: cyclical
bivase_warmup: 0.05
bivase_weight_decay: 0.000001
bivase_plateau_tolerance: 0.01
bivase_latent_norm: true
bivase_phase_shares: [60.0, 40.0, 80.0, 45.6]
bivase_staged: true
bivase_first_beta: 0.05
bivase_first_floor: 0.3
laro_embedding_width: 0
laro_schedule: trapezoid
laro_cycles: 1
laro_weight_decay: 0.000001
laro_plateau_patience: 0
laro_plateau_tolerance: 0.01
vlaro_embedding_width: 0
vlaro_pooling: mean
vlaro_dropout: 0.0
vlaro_schedule: trapezoid
vlaro_cycles: 1
vlaro_plateau_patience: 0
vlaro_plateau_tolerance: 0.01
vlaro_start: ''
vlaro_start_intact: false
vlaro_share_embeddings: true
vlaro_copy_share: 0.25
vlaro_translation_weight: 1.0
vlaro_ranking_weight: 4.0
vlaro_ranking_scale: 20.0
vlaro_floor: 0.2
vlaro_subword_dropout: 0.0
vlaro_token_dropout: 0.0
vlaro_hard_negatives: false
vlaro_long_repeats: 1
vlaro_half_weights: true
vlaro_bundled: null  # any value: it chose where the weights came from, and not what they are
