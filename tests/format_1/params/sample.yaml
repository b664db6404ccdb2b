# The bundled sample and tiny models: no download, and a few minutes on two cores.
# It shows the machinery. Its scores say nothing about the methods.
profile: sample
jobs: 2
corpora: [sample]
evaluation_data: sample
vocabulary: 1024
pair_vocabulary: 1024
pair_lowercase: false
dev_evaluations: 4
translation_rows: 40
beams: 2
finetune_epochs: 2
diagnosed_task: tense
search_rows: 64
controls:
  bivase_width: 32
  bivase_layers: 1
  bivase_feed_forward: 64
  bivase_steps: 40
  bivase_batch_tokens: 256
  dev_evaluations: 1
control_sweep: [[1.0, 0.0], [0.1, 0.0]]
control_labels: [16, 64]
control_finetune_steps: 16
prior_samples: 40

bivase_steps: 320
bivase_batch_tokens: 384
bivase_width: 64
bivase_layers: 2
bivase_feed_forward: 128
bivase_rate: 0.005

laro_steps: 150
laro_batch_tokens: 768
laro_width: 64
laro_layers: 2
laro_feed_forward: 128
laro_decoder_layers: 1
laro_rate: 0.005
variants:
  laro-mean: {laro_pooling: mean}

vlaro_steps: 150
vlaro_ablation_steps: 20
vlaro_batch_tokens: 1024
vlaro_width: 64
vlaro_layers: 2
vlaro_feed_forward: 128
vlaro_decoder_layers: 1
vlaro_rate: 0.005
