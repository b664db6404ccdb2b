# The real data, capped, and models of 4 to 6M parameters: under an hour on two cores.
# What is not set here has the default that book/guide/parameters.md shows.
profile: quick
pair_lowercase: true

# Minutes of training are too few to learn to rebuild long sentences, so BiVaSE gets short ones.
max_characters: 50
bivase_rate: 0.006
bivase_steps: 1200
bivase_batch_tokens: 1024

laro_steps: 800
laro_batch_tokens: 2048

vlaro_steps: 1000
vlaro_batch_tokens: 4096
