# The laptop profile's peers, beside the quick profile's models, with the long tests cut short.
# onevec run params/peers.yaml --only crosslingual
profile: quick
output_dir: runs/quick
peers:
  labse: sentence-transformers/LaBSE
  minilm: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
variants: {}
tatoeba_languages: [pt]
benchmark_rows: 30
finetune_epochs: 0
