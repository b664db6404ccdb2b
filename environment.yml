# conda env create -f environment.yml && conda activate onevec && onevec run sample
name: onevec
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch>=2.11
  - accelerate>=1.10,<2
  - datasets>=4
  - filelock
  - ipykernel
  - ipywidgets
  - jupyter-book>=1.0.4,<2
  - jupyterlab
  - matplotlib-base
  - nvidia-ml-py
  - optuna>=4
  - pandas
  - papermill
  - pooch
  - psutil
  - pydantic>=2.9,<3
  - python-xxhash
  - regex
  - sacrebleu
  - scikit-learn
  - seaborn-base
  - transformers>=5.17,<6
  - typer
  - umap-learn
  - xopen>=2.1
  - pip
  - pip:
      # onevec itself, and with it what conda-forge lacks: sentence-transformers 6, a few small
      # packages, and a TensorBoard whose gRPC agrees with the rest.
      - --editable .[study]
