# The real data, capped, and models of 4 to 6M parameters: about an hour on two cores.
# What is not set here has the value that book/guide/parameters.md shows.
profile: quick
jobs: 2

# Minutes of training are too few to learn to rebuild long sentences, so BiVaSE gets short ones.
max_characters: 50
bivase_rate: 0.006
bivase_steps: 1200
bivase_batch_tokens: 1024

pair_lowercase: true
translation_rows: 500

# The rate and the warm-up are the best of params/tuning/laro.yaml, and so is mean pooling.
laro_rate: 0.003
laro_warmup: 0.05
laro_steps: 900
laro_batch_tokens: 2048
variants:
  laro-mean: {laro_pooling: mean}

vlaro_steps: 1000
vlaro_batch_tokens: 4096
