# The papers' sizes, schedules and corpora. It needs GPUs; see book/guide/scaling.md.
profile: paper
settings:
  jobs: 1
  # BiVaSE read Hunglish, ParaCrawl 9 and 26 OPUS corpora, and LARO read OPUS-100. OPUS-100 comes
  # from the Hub. The others have no pinned copy: download them, and take away the # below. The paper
  # dropped pairs that Bicleaner scored under 0.4. ParaCrawl's text release has no scores, so all
  # of it is read; give a `score_column` if you score it yourself.
  corpora:
    - opus-100
    # - {format: moses, path: [CCMatrix.en-hu.en, CCMatrix.en-hu.hu], languages: [en, hu]}
    # - {format: moses, path: [Hunglish.en, Hunglish.hu], languages: [en, hu]}
    # - {format: table, path: en-hu.txt.gz, languages: [en, hu], header: 0, quoted: false}
  evaluation_data: public
  max_sentences: 0
  dev_sentences: 2000
  dev_evaluations: 20
  checkpoint_seconds: 90  # so that with the time to write one, they are under two minutes apart

  # The paper's English probing tasks and Hungarian sentiment task, once you have the files. It drops
  # the neutral tweets, folds the other four labels into two, and takes batches of 32 for them.
  # Its Hungarian probing tasks came from Leipzig's news through a parser; ours come from treebanks.
  # task_files:
    # - {name: tense, language: en, format: senteval, path: past_present.txt}
    # - {name: somo, language: en, format: senteval, path: odd_man_out.txt}
    # - {name: sentiment, language: hu, path: tweets.csv, batch_size: 32, labels: {1: 0, 2: 0, 3: null, 4: 1, 5: 1}}

  # BERT-base. The paper gives no learning rates or cycle lengths: those two are our guesses.
  vocabulary: 42000
  bivase_width: 768
  bivase_layers: 12
  bivase_heads: 12
  bivase_feed_forward: 3072
  bivase_dropout: 0.1
  bivase_optimizer: amsgrad
  bivase_embedding_rate_factor: 1
  bivase_rate: 0.0001
  bivase_cycles: 4
  bivase_steps: 225600
  bivase_max_epochs: 0.3  # the paper read 50M of its 173M sentences; a smaller corpus gets fewer steps
  bivase_batch_tokens: 0  # the three buckets

  # LARO as planned: XLM-R in both halves, and all of OPUS-100 (about 55M pairs) into English.
  pair_languages: [af, am, an, ar, as, az, be, bg, bn, br, bs, ca, cs, cy, da, de, dz, el, eo, es,
    et, eu, fa, fi, fr, fy, ga, gd, gl, gu, ha, he, hi, hr, hu, hy, id, ig, is, it, ja, ka, kk, km,
    kn, ko, ku, ky, li, lt, lv, mg, mk, ml, mn, mr, ms, mt, my, nb, ne, nl, nn, "no", oc, or, pa, pl,
    ps, pt, ro, ru, rw, se, sh, si, sk, sl, sq, sr, sv, ta, te, tg, th, tk, tr, tt, ug, uk, ur, uz,
    vi, wa, xh, yi, yo, zh, zu]
  pair_vocabulary: 64000
  laro_start: FacebookAI/xlm-roberta-base
  laro_width: 256  # this and the next hold only without a start
  laro_feed_forward: 512
  laro_start_intact: false  # the order of LayerNorms that transformers gives
  laro_share_embeddings: false
  laro_copy_share: 0.02
  laro_dropout: 0.1
  laro_optimizer: adamw
  laro_embedding_rate_factor: 1
  laro_rate: 0.00005
  laro_warmup: 0.01
  laro_batch_tokens: 32768
  laro_steps: 300000

  # LARO's proof of concept: five epochs of 1M Spanish pairs and as many English copies.
  variants:
    laro-distilroberta:
      pair_languages: [es]
      laro_start: distilbert/distilroberta-base
      laro_copy_share: 0.5
      laro_batch_tokens: 8192
      laro_steps: 50000
  warm_start:
    pair_languages: [es]
    laro_start: distilbert/distilroberta-base
    laro_batch_tokens: 8192
    laro_steps: 5000
  warm_start_seeds: 3

  # Ours, at the same size.
  vlaro_width: 768
  vlaro_layers: 12
  vlaro_heads: 12
  vlaro_feed_forward: 3072
  vlaro_decoder_layers: 6
  vlaro_embedding_rate_factor: 1
  vlaro_rate: 0.0005
  vlaro_batch_tokens: 65536
  vlaro_steps: 100000
  objectives: {dev_evaluations: 1}
  vlaro_ablation_steps: 10000
  objective_budgets: 3
  objective_seeds: 3
  ladder:
    lowest: {bivase_width: 192, bivase_layers: 3, bivase_feed_forward: 768, bivase_max_epochs: 0.02}
    lower: {bivase_width: 384, bivase_layers: 6, bivase_feed_forward: 1536, bivase_max_epochs: 0.08}

  diagnosed_task: ""
  finetune_epochs: 3
  prior_samples: 200
  frozen_trials: 8
  finetuned_trials: 12
  baseline_trials: 12
  grid_rows: {bivase: 0, vlaro: 0, untrained: 0, bert: 0, xlm-r: 0}
  order_seeds: 3
  order_buffer: 512
  search_rows: 0
  search_dev_rows: 0
  finetune_batch_size: 64
  finetune_rate: 0.00005
  baselines:
    bert: {checkpoint: google-bert/bert-base-cased, languages: en}
    hubert: {checkpoint: SZTAKI-HLT/hubert-base-cc, languages: hu}
    mbert: {checkpoint: google-bert/bert-base-multilingual-cased, languages: hu}
    xlm-r: {checkpoint: FacebookAI/xlm-roberta-base, languages: [en, hu]}

  # The paper has no controls. Ours take its model, for a tenth of its steps.
  controls: {bivase_steps: 22560}
  control_seeds: 3
  variational_seeds: 10
  annealing_seeds: 8
  control_sweep: [[0.1, 0.2], [1.0, 0.2]]
  control_labels: [64, 256, 1024]
  control_rows: 0
  control_finetune_steps: 400

  peers:
    labse: sentence-transformers/LaBSE
    minilm: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  unseen_pairs: 0
  benchmark_rows: 0
  translation_rows: 0
  beams: 4

  # The bundled model's recipe, on this profile's languages, with a vocabulary to match.
  pretrained_start: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  pretrained_teachers:
    multilingual: sentence-transformers/paraphrase-multilingual-mpnet-base-v2
    english: sentence-transformers/all-MiniLM-L6-v2
  pretrained_corpora: [opus-100, tatoeba, wmt-news, wmt-more, tico-19, massive, squad, leipzig, paralex]
  pretrained_vocabulary: 100000
  pretrained_width: 352
  pretrained_layers: 6
  pretrained_decoder_vocabulary: 6144
  pretrained_decoder_layers: 2
  pretrained_rows: 128000
  pretrained_batch_tokens: 8192
  pretrained_recovery_steps: 2000
  pretrained_steps: 12000
  pretrained_decoder_steps: 2000
  pretrained_trial_steps: 600

  roundtrip_rows: 0
  rotary_batch_tokens: 2048
  wiring_width: 768
  wiring_steps: 10000
  wiring_seeds: 3
  tradeoff_width: 768
  tradeoff_steps: 225600
  capacity_steps: 3500
  verbatim_corpora: [opus-100, tatoeba, wmt-news, wmt-more, leipzig]
  verbatim_vocabulary: 8192
  verbatim_width: 128
  verbatim_latent_width: 1024
  verbatim_steps: 4000
