PYTHON ?= python3
PROFILE ?= sample
# Inside a conda environment that has onevec installed: make study BIN=$CONDA_PREFIX/bin
BIN ?= .venv/bin
READY := $(if $(filter .venv/bin,$(BIN)),.venv/installed)
CHECKING := $(if $(wildcard $(BIN)/python),$(BIN)/python,$(PYTHON))
device ?= cuda
# At the paper's sizes, the plain model's batch takes over 20 GB.
REHEARSAL := $(if $(filter cpu,$(device)),-p bivase_layers=1 -p vocabulary=8192 -p bivase_batch_tokens=1024)

.PHONY: study test lint book lab gpu-check

study: $(READY)
	$(BIN)/onevec run $(PROFILE)

# The tests' models are tiny, so two processes gain far more than two threads do.
test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

book: $(READY)
	$(BIN)/onevec book

# It installs nothing, so that it runs offline from a bare checkout. `device=cpu` rehearses it.
gpu-check: export PYTHONPATH := $(CURDIR)/lib:$(CURDIR)/book/builder$(if $(PYTHONPATH),:$(PYTHONPATH))
gpu-check: export HF_HUB_OFFLINE := 1
gpu-check:
	@$(CHECKING) -c 'import sys, torch; "$(device)" == "cpu" or torch.cuda.is_available() or sys.exit("No CUDA GPU was found, so nothing was checked.")'
	ONEVEC_TEST_DEVICE=$(device) $(CHECKING) -m pytest -p no:cacheprovider tests/training/test_gpu.py
	$(CHECKING) -m onevec bench --params paper -p device=$(device) $(REHEARSAL)

lab: export PATH := $(abspath $(BIN)):$(PATH)
lab: export JUPYTER_CONFIG_PATH := $(CURDIR)/notebooks/.jupyter
lab: $(READY)
	$(BIN)/jupyter lab --allow-root --ServerApp.root_dir=. --LabApp.default_url=/lab/tree/notebooks/README.md

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --no-compile --constraint constraints.txt --editable ".[study,lab,dev]"
	@# pip compiles on one core, and the packages' own tests too. A few files are for another Python.
	.venv/bin/python -m compileall -qq -j 0 -x '/tests/' .venv/lib || true
	touch $@
