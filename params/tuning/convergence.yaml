# Can V-LARO's recipe reach the accuracy of `onevec bench convergence` sooner? Each trial sees the
# tokens of 100 of that benchmark's steps, so compare the retrieval error and the seconds.
params: quick
recipe: vlaro
fixed:
  dev_evaluations: 1
  vlaro_steps: 100
  vlaro_warmup: 0.5
  precision: fp32
trials:
- {}
- {vlaro_embedding_rate_factor: 20}
- {vlaro_rate: 0.0015, vlaro_embedding_rate_factor: 12}
- {vlaro_batch_tokens: 8192, vlaro_steps: 50}
- {vlaro_batch_tokens: 2048, vlaro_steps: 200}
- {vlaro_warmup: 0.1}
