profile: laptop
variants: {}
baseline_trials: 0
