# A check of the harness on known values: BERT on CoLA and SST-2, beside the quick profile's models.
# onevec run params/bert.yaml --only tables
profile: quick
output_dir: runs/quick
baselines:
  bert: {checkpoint: google-bert/bert-base-cased, languages: en, tasks: [acceptability, sentiment]}
