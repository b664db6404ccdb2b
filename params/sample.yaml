# The bundled sample and tiny models: no download, and a few minutes on two cores. It shows the
# machinery. It also holds every parameter's default, so the other profiles list only what differs.
profile: sample
settings:
  seed: 0
  output_dir: ''
  published: false
  reuse_published: false
  prepared: ''
  device: auto
  jobs: 2
  precision: auto
  accumulation: 1
  gradient_checkpointing: false
  checkpoint_seconds: 60.0
  dev_evaluations: 4

  # 01_corpus
  corpora: [sample]
  languages: [en, hu]
  max_sentences: 120000
  dev_sentences: 500
  max_characters: 1000
  max_length_ratio: 2.5
  min_score: 0.4
  vocabulary: 1024
  data_seed: 0
  evaluation_data: sample
  task_files: []

  # 02_model
  bivase_width: 64
  bivase_layers: 2
  bivase_heads: 4
  bivase_feed_forward: 128
  bivase_dropout: 0.0
  bivase_decoder: gru

  # 03_phase_1
  bivase_steps: 320
  bivase_max_epochs: 0.0
  bivase_batch_tokens: 384
  bivase_rate: 0.005
  bivase_cycles: 1
  bivase_optimizer: muon
  bivase_embedding_rate_factor: 3.0
  bivase_plateau_patience: 0

  # 05_phase_3
  bivase_beta: 0.26
  bivase_floor: 0.2

  # 06_phase_4
  roundtrip_rows: 10

  # 08_tasks
  diagnosed_task: tense

  # 09_laro
  pair_languages: [hu, es]
  target_languages: [en]
  max_pairs: 0
  dev_pairs: 1000
  pair_vocabulary: 1024
  pair_lowercase: false
  benchmark_rows: 2000
  translation_rows: 40
  beams: 2
  laro_width: 64
  laro_layers: 2
  laro_start: ''
  laro_heads: 4
  laro_feed_forward: 128
  laro_decoder_layers: 1
  laro_pooling: first
  laro_dropout: 0.0
  laro_start_intact: true
  laro_share_embeddings: true
  laro_steps: 150
  laro_batch_tokens: 768
  laro_rate: 0.005
  laro_optimizer: muon
  laro_embedding_rate_factor: 3.0
  laro_warmup: 0.05
  laro_copy_share: 0.25
  variants: {laro-mean: {laro_pooling: mean}}
  warm_start: {}
  warm_start_seeds: 1
  fair_laro: {}

  # 10_vlaro
  vlaro_width: 64
  vlaro_layers: 2
  vlaro_heads: 4
  vlaro_feed_forward: 128
  vlaro_decoder_layers: 1
  vlaro_steps: 150
  vlaro_batch_tokens: 1024
  vlaro_optimizer: muon
  vlaro_rate: 0.005
  vlaro_embedding_rate_factor: 3.0
  vlaro_warmup: 0.05
  vlaro_weight_decay: 1.0e-06
  vlaro_beta: 0.03
  vlaro_ranking_margin: 0.5
  vlaro_decoded_share: 0.25
  vlaro_joined_share: 0.15
  vlaro_named_share: 0.25
  objectives: {vlaro_width: 32, vlaro_layers: 1, vlaro_feed_forward: 64, vlaro_batch_tokens: 512, dev_evaluations: 1}
  vlaro_ablation_steps: 20
  objective_budgets: 1
  objective_seeds: 1

  # 11_crosslingual
  peers: {}
  unbenchmarked: []
  tatoeba_languages: []
  unseen_pairs: 100
  alignment_pairs: 1000
  finetune_epochs: 2
  finetune_rate: 0.0005
  finetune_batch_size: 32

  # 12_pretrained
  pretrained_start: ''
  pretrained_teachers: {}
  pretrained_corpora: []
  pretrained_vocabulary: 900
  pretrained_width: 48
  pretrained_layers: 1
  pretrained_decoder_vocabulary: 700
  pretrained_decoder_layers: 1
  pretrained_rows: 600
  pretrained_batch_tokens: 1024
  pretrained_recovery_steps: 6
  pretrained_steps: 10
  pretrained_decoder_steps: 20
  pretrained_trial_steps: 2
  pretrained_bundled: false

  # 13_search
  frozen_trials: 2
  finetuned_trials: 2
  grids: {}
  search_epochs: 2
  search_rows: 64
  search_dev_rows: 300
  search_refit: false

  # 14_tables
  baselines: {}
  baseline_trials: 1
  baseline_epochs: {}
  grid_rows: {bivase: 64}

  # 15_controls
  controls: {bivase_width: 32, bivase_layers: 1, bivase_feed_forward: 64, bivase_steps: 40, bivase_batch_tokens: 256,
  dev_evaluations: 1}
  control_seeds: 1
  control_rows: 1000
  annealing_seeds: 1
  variational_seeds: 1
  control_sweep: [[1.0, 0.2]]
  control_labels: [16, 64]
  control_finetune_steps: 16
  ladder: {lower: {bivase_width: 32, bivase_steps: 40, dev_evaluations: 1}}

  # 16_audit
  order_seeds: 1
  order_buffer: 16
  prior_samples: 40

  # 17_roundtrip
  rotary_batch_tokens: 256
  wiring_width: 32
  wiring_steps: 8
  wiring_seeds: 1
  tradeoff_width: 32
  tradeoff_steps: 24
  capacity_steps: 8
  verbatim_corpora: []
  verbatim_vocabulary: 512
  verbatim_width: 64
  verbatim_latent_width: 384
  verbatim_steps: 200

  # 18_explore
  explored_model: bundled
