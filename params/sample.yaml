# The bundled sample and tiny models: no download, and a few minutes on two cores.
# It shows the machinery. Its sizes are the defaults in the notebooks' parameter cells.
profile: sample
settings:
  jobs: 2
