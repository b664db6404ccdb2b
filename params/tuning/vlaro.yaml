# The bundled model's augmentation, on Hungarian alone and for under one pass, as that model has.
# A tenth of the pairs, news too, are dev data.
params: quick
recipe: vlaro
fixed:
  pair_languages: [hu]
  pair_vocabulary: 4096
  dev_pairs: 7000
  dev_evaluations: 1
  vlaro_steps: 250
trials:
- {vlaro_joined_share: 0, vlaro_subword_dropout: 0, vlaro_named_share: 0}
- {vlaro_joined_share: 0.3, vlaro_subword_dropout: 0, vlaro_named_share: 0}
- {vlaro_joined_share: 0, vlaro_subword_dropout: 0.1, vlaro_named_share: 0}
- {vlaro_joined_share: 0, vlaro_subword_dropout: 0, vlaro_named_share: 0.25}
