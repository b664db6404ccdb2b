# The real data, capped, and models of 4 to 6M parameters: about an hour on two cores.
profile: quick
settings:
  corpora: [tatoeba, wmt-news, eltec, common-voice]
  evaluation_data: public
  vocabulary: 8192
  pair_vocabulary: 8192
  pair_lowercase: true
  translation_rows: 500
  beams: 4

  # Minutes of training are too few to learn to rebuild long sentences, so BiVaSE gets short ones.
  max_characters: 50
  bivase_width: 256
  bivase_feed_forward: 512
  bivase_rate: 0.006
  bivase_steps: 1200
  bivase_batch_tokens: 1024

  # The rate is the best of params/tuning/laro.yaml.
  laro_width: 256
  laro_feed_forward: 512
  laro_rate: 0.003
  laro_steps: 900
  laro_batch_tokens: 2048

  vlaro_width: 256
  vlaro_feed_forward: 512
  vlaro_rate: 0.003
  vlaro_steps: 1000
  vlaro_batch_tokens: 4096

  objectives: {vlaro_width: 128, vlaro_layers: 1, vlaro_feed_forward: 256, dev_evaluations: 1}
  vlaro_ablation_steps: 100
  objective_budgets: 2
  ladder:
    lower: {bivase_width: 128, bivase_feed_forward: 256, bivase_steps: 300}

  diagnosed_task: ""
  finetune_epochs: 3
  search_rows: 1000
  grid_rows: {bivase: 1000, vlaro: 1000}
  prior_samples: 200
  order_buffer: 512

  controls:
    vocabulary: 2048
    bivase_width: 64
    bivase_feed_forward: 128
    bivase_steps: 320
    bivase_batch_tokens: 512
    dev_evaluations: 1
    finetune_rate: 0.002
  control_sweep: [[0.1, 0.2], [1.0, 0.2]]
  control_labels: [64, 256, 1024]
  control_finetune_steps: 64

  # No download: this run's V-LARO stands in for the pretrained start.
  pretrained_corpora: [tatoeba, wmt-news]
  pretrained_vocabulary: 6000
  pretrained_width: 96
  pretrained_decoder_vocabulary: 2048
  pretrained_rows: 8000
  pretrained_batch_tokens: 4096
  pretrained_recovery_steps: 60
  pretrained_steps: 150
  pretrained_decoder_steps: 100
  pretrained_trial_steps: 12

  roundtrip_rows: 200
  rotary_batch_tokens: 1024
  wiring_width: 128
  wiring_steps: 120
  tradeoff_width: 64
  tradeoff_steps: 360
  capacity_steps: 150
  verbatim_vocabulary: 2048
  verbatim_latent_width: 1024
  verbatim_steps: 800
