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
  - sentence-transformers>=6
  - transformers>=5.17,<6
  - typer
  - umap-learn
  - pip
  - pip:
      # onevec itself, and with it a few small packages. TensorBoard is one: conda-forge's build
      # needs a gRPC that conflicts with the rest.
      - --editable .
