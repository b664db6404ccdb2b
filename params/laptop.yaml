# All of the real data, larger models and the pretrained peers: most of a day on two cores.
profile: laptop
settings:
  jobs: 1
  corpora: [tatoeba, wmt-news, leipzig, exams, parlamint]
  evaluation_data: public
  max_sentences: 0
  vocabulary: 8192
  pair_languages: [hu, es, de, fr, fi, pl, nl]
  pair_vocabulary: 24576
  pair_lowercase: true
  dev_pairs: 500
  dev_evaluations: 10
  translation_rows: 1000
  beams: 4

  bivase_width: 256
  bivase_layers: 3
  bivase_feed_forward: 1024
  bivase_steps: 7000
  bivase_batch_tokens: 2048
  bivase_rate: 0.002
  bivase_cycles: 2

  laro_width: 256
  laro_layers: 4
  laro_feed_forward: 1024
  laro_decoder_layers: 2
  laro_steps: 3500
  laro_batch_tokens: 2048
  laro_rate: 0.002

  vlaro_width: 384
  vlaro_heads: 6
  vlaro_layers: 1
  vlaro_feed_forward: 512
  vlaro_steps: 5000
  vlaro_batch_tokens: 8192
  vlaro_rate: 0.0015
  vlaro_embedding_rate_factor: 12
  vlaro_warmup: 0.02
  vlaro_weight_decay: 0.02

  variants: {}
  # The paper's proof of concept, at a small budget.
  warm_start:
    pair_languages: [es]
    laro_start: distilbert/distilroberta-base
    laro_optimizer: adamw
    laro_embedding_rate_factor: 1
    laro_steps: 500
    laro_batch_tokens: 512
    dev_pairs: 200
    dev_evaluations: 4
  warm_start_seeds: 2
  fair_laro:
    pair_languages: [es]
    pair_vocabulary: 8192
    laro_steps: 2600
    laro_batch_tokens: 1024
    dev_pairs: 300
    dev_evaluations: 8

  objectives:
    pair_languages: [hu, es]
    pair_vocabulary: 8192
    vlaro_width: 192
    vlaro_heads: 4
    vlaro_batch_tokens: 4096
    vlaro_rate: 0.002
    vlaro_warmup: 0.05
    dev_evaluations: 1
  vlaro_ablation_steps: 1600
  objective_budgets: 3
  objective_seeds: 3

  # Each rung has half the width and a quarter of the text of the next, and the last is BiVaSE.
  ladder:
    lowest:
      bivase_width: 64
      bivase_layers: 2
      bivase_feed_forward: 256
      bivase_steps: 1750
      bivase_batch_tokens: 512
      bivase_rate: 0.006
    lower:
      bivase_width: 128
      bivase_layers: 2
      bivase_feed_forward: 512
      bivase_steps: 3500
      bivase_batch_tokens: 1024
      bivase_rate: 0.004

  finetune_epochs: 3
  prior_samples: 200
  frozen_trials: 8
  finetuned_trials: 12
  search_rows: 2000
  search_dev_rows: 500
  search_refit: true
  baselines:
    bert: {checkpoint: google-bert/bert-base-cased, languages: en}
    mbert: {checkpoint: google-bert/bert-base-multilingual-cased, languages: hu}
    xlm-r: {checkpoint: FacebookAI/xlm-roberta-base, languages: [en, hu]}
  # The paper's two epochs on these tasks would add hours to the run.
  baseline_epochs: {tense: 1, somo: 1, sentiment: 1}
  grid_rows: {bivase: 0, untrained: 0, bert: 1000}
  order_seeds: 3
  order_buffer: 512

  controls:
    max_sentences: 120000
    vocabulary: 2048
    max_characters: 100
    bivase_width: 96
    bivase_layers: 2
    bivase_feed_forward: 192
    bivase_steps: 1600
    bivase_batch_tokens: 1024
    bivase_rate: 0.006
    bivase_cycles: 1
    dev_evaluations: 1
    finetune_rate: 0.001
  control_seeds: 3
  variational_seeds: 10
  annealing_seeds: 8
  control_sweep: [[0.1, 0.2], [1.0, 0.2]]
  control_labels: [64, 1024]
  control_rows: 0
  control_finetune_steps: 64

  peers:
    labse: sentence-transformers/LaBSE
    minilm: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  unseen_pairs: 200

  # The recipe of the bundled model. A run loads its weights, unless anything here is changed.
  pretrained_bundled: true
  pretrained_start: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  pretrained_teachers:
    multilingual: sentence-transformers/paraphrase-multilingual-mpnet-base-v2
    english: sentence-transformers/all-MiniLM-L6-v2
  pretrained_corpora: [tatoeba, wmt-news, wmt-more, tico-19, massive, squad, leipzig, paralex]
  pretrained_vocabulary: 47600
  pretrained_width: 352
  pretrained_layers: 6
  pretrained_decoder_vocabulary: 6144
  pretrained_decoder_layers: 2
  pretrained_rows: 64000
  pretrained_batch_tokens: 8192
  pretrained_recovery_steps: 480
  pretrained_steps: 1200
  pretrained_decoder_steps: 400
  pretrained_trial_steps: 60

  roundtrip_rows: 0
  rotary_batch_tokens: 2048
  wiring_width: 256
  wiring_steps: 350
  wiring_seeds: 3
  tradeoff_width: 192
  tradeoff_steps: 4200
  capacity_steps: 600
  verbatim_corpora: [tatoeba, wmt-news, wmt-more, leipzig]
  verbatim_vocabulary: 8192
  verbatim_width: 128
  verbatim_latent_width: 1024
  verbatim_steps: 4000
