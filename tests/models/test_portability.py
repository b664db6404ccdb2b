"""A model in other processes, libraries, precisions and devices."""

import copy
import pickle
import subprocess
import sys
from pathlib import Path

import datasets
import joblib
import numpy as np
import pandas as pd
import pytest
import sacrebleu
import tiny
import torch
import worker
from sklearn.base import clone
from transformers import BertForMaskedLM

import onevec
from onevec.data import sample
from onevec.files import read_json
from onevec.models import device, gru_decoder
from onevec.models.location import BUNDLED
from onevec.study import project
from onevec.training import loop
from onevec.training.optimizer import Optimisation, build_optimizer
from onevec.training.runtime import Runtime, device_load

MARKED = ["The price is <s>ten</s> five euros.", "A <mask> and a <pad>.", "¿Dónde está Tom?"]


@pytest.fixture(scope="module")
def bundled():
    return onevec.load()


def test_every_copy_is_the_model(bundled, tmp_path):
    joblib.dump(bundled, tmp_path / "model.joblib")
    copies = [
        pickle.loads(pickle.dumps(bundled)),
        copy.deepcopy(bundled),
        joblib.load(tmp_path / "model.joblib"),
        clone(onevec.Vectorizer(bundled)).model,
    ]
    vectors = bundled.encode(MARKED)
    assert not {1, 2, 3} & set(bundled.token_ids(MARKED)[0][1:-1])
    for each in copies:
        np.testing.assert_array_equal(each.encode(MARKED), vectors)
        assert each.decode(vectors) == bundled.decode(vectors)


def test_unit_vectors_decode_as_well_as_raw_ones(bundled):
    rows = sample.table("labelled")[:100]
    raw = bundled.encode(rows["es"])
    unit = (raw / np.linalg.norm(raw, axis=1, keepdims=True)).astype(np.float16)
    scores = [
        sacrebleu.corpus_chrf(bundled.decode(z), [list(rows["en"])]).score for z in (raw, unit)
    ]
    assert scores[1] > scores[0] - 1 > 20


def test_a_raw_vector_that_happens_to_have_length_one_is_decoded_as_it_is(bundled):
    raw = bundled.encode(["The train leaves at noon.", "My sister has two dogs."])
    unit = raw[0] / np.linalg.norm(raw[0])
    among_raw, just_off = (bundled.decode(np.stack([unit * f, raw[1]])) for f in (1, 1.011))
    assert among_raw == just_off and among_raw[0] != bundled.decode(unit[None])[0]


def test_any_column_of_sentences(bundled):
    def columns(texts):
        table = datasets.Dataset.from_dict({"text": texts})
        series = pd.Series(texts, index=[7, 8, 9])
        return [series, series.to_numpy(object), table["text"], (text for text in texts)]

    for column in [*columns(MARKED), np.array(MARKED)]:
        np.testing.assert_array_equal(bundled.encode(column), bundled.encode(MARKED))
    for column in columns(["One.", None, "Three."]):
        with pytest.raises(onevec.OnevecError, match=r"position 1 is (None|nan)"):
            bundled.encode(column)


def test_a_saved_tokenizer_has_what_transformers_4_reads(tokenizer, tmp_path):
    tiny.model(tokenizer).save(tmp_path)
    for folder in (tmp_path, BUNDLED):
        settings = read_json(folder / "tokenizer_config.json")
        assert settings["tokenizer_class"] == "PreTrainedTokenizerFast"
        assert settings["split_special_tokens"] is True
    assert read_json(tmp_path / "tokenizer_config.json")["add_prefix_space"] is True


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_start_in_half_precision_trains_in_fp32(tokenizer, pairs, tmp_path, dtype):
    BertForMaskedLM(tiny.model(tokenizer).autoencoder.encoder.config).to(dtype).save_pretrained(
        tmp_path
    )
    objective = worker.objective(tokenizer, pairs, "laro")
    objective.model = tiny.model(tokenizer, "laro", start=str(tmp_path)).autoencoder
    _, gradients = worker.first_gradients(objective)
    assert {gradient.dtype for gradient in gradients.values()} == {torch.float32}


def test_auto_passes_over_a_gpu_that_torch_cannot_run_on(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.mps, "is_available", lambda: False)
    monkeypatch.setattr(device, "_fault", lambda each: "no kernel image" * (each.type == "cuda"))
    assert onevec.load(device="auto").device.type == "cpu"
    with pytest.raises(onevec.OnevecError, match="cannot run on cuda:0: no kernel image"):
        onevec.load(device="cuda:0")


def test_a_gpu_without_a_utilisation_figure_still_logs_its_memory(monkeypatch):
    def unsupported(_):
        raise LookupError("NVML: not supported")

    monkeypatch.setattr(torch.cuda, "max_memory_allocated", lambda _: 2e9)
    monkeypatch.setattr(torch.cuda, "utilization", unsupported)
    assert device_load(torch.device("cuda")) == {"gpu_memory_gb": 2}


def test_only_cuda_copies_a_batch_without_waiting(tokenizer, pairs, monkeypatch):
    asked = []
    monkeypatch.setattr(
        loop, "send_to_device", lambda batch, _, ahead: asked.append(ahead) or batch
    )
    worker.first_gradients(worker.objective(tokenizer, pairs, "laro"))
    assert asked == [False]


def test_the_gru_can_leave_bf16_autocast(tokenizer, pairs, monkeypatch):
    """The CPU stands in for CUDA, where autocast would choose fp16."""
    monkeypatch.setattr(gru_decoder, "FP32_UNDER_BF16", ("cpu",))
    objective, seen = worker.objective(tokenizer, pairs, "bivase"), []
    objective.model.decoder.second.register_forward_hook(
        lambda _, given, out: seen.append((torch.is_autocast_enabled("cpu"), out[0].dtype))
    )
    worker.first_gradients(objective, Runtime("cpu", "bf16"))
    assert seen == [(False, torch.float32)]


@pytest.mark.parametrize(("precision", "way"), [("fp32", "fused"), ("fp16", "foreach")])
def test_the_optimizer_never_steps_one_tensor_at_a_time(precision, way):
    assert build_optimizer(torch.nn.Linear(2, 2), Optimisation(1, 0.1), precision).defaults[way]


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_the_gpu_check_fails_without_a_gpu():
    command = ["make", "gpu-check", f"BIN={Path(sys.executable).parent}"]
    done = subprocess.run(command, cwd=project.ROOT, capture_output=True, text=True)
    assert done.returncode and "No CUDA GPU was found" in done.stderr
