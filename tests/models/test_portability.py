"""A model in other processes, libraries, precisions and devices."""

import contextlib
import copy
import pickle
import subprocess
import sys
from itertools import islice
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
from accelerate.utils import send_to_device
from sklearn.base import clone
from torch.overrides import TorchFunctionMode
from transformers import BertForMaskedLM

import onevec
from onevec.data import sample
from onevec.files import read_json
from onevec.models import device, gru_decoder
from onevec.models.location import BUNDLED
from onevec.study import project
from onevec.training import loop
from onevec.training.optimizer import Optimisation, build_optimizer
from onevec.training.runtime import Runtime, device_load, tensor_float_32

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


def test_a_rows_sentence_depends_on_that_row_alone(bundled):
    raw = bundled.encode(["The train is late.", "My sister has two dogs."])
    unit = raw / np.linalg.norm(raw, axis=1, keepdims=True)
    rows = np.stack([unit[0], raw[1], unit.mean(0), 0 * raw[0], 40 * raw[0]])
    assert bundled.decode(rows) == [bundled.decode(row)[0] for row in rows]


@pytest.mark.parametrize("length", [1e-30, 0.05, 0.9, 1, 3, 200, 1e30])
def test_a_vector_of_any_length_is_decoded_well(bundled, length):
    raw = bundled.encode("The train is late.")
    assert bundled.decode(raw / np.linalg.norm(raw) * length) == ["The train is late."]


def test_vectors_of_the_models_own_lengths_are_decoded_as_they_are(bundled):
    z = torch.from_numpy(bundled.encode(sample.table("labelled")["hu"]))
    assert torch.equal(bundled._readable(z, 0, 80), z)


def test_zeros_are_the_priors_mean_or_else_refused(tokenizer):
    assert len(tiny.model(tokenizer, "vlaro").decode(np.zeros(32), max_tokens=3)) == 1
    with pytest.raises(onevec.OnevecError, match="position 1 is all zeros"):
        tiny.model(tokenizer, "laro").decode([np.ones(32), np.zeros(32)])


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


@pytest.fixture
def probed(monkeypatch):
    """Four GPUs, of which the first two are broken. Gives those that were tried."""
    tried = []

    def fault(each):
        tried.append(str(each))
        return "no kernel image" * (each.type == "cuda" and (each.index or 0) < 2)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(torch.mps, "is_available", lambda: False)
    monkeypatch.setattr(device, "_fault", fault)
    return tried


def test_auto_warns_of_a_gpu_that_torch_cannot_run_on(probed):
    with pytest.warns(UserWarning, match="cannot run on cuda, so it is not used: no kernel image"):
        assert onevec.load(device="auto").device.type == "cpu"
    with pytest.raises(onevec.OnevecError, match="cannot run on cuda:0: no kernel image"):
        onevec.load(device="cuda:0")


@pytest.mark.parametrize("name", ["auto", "cuda"])
def test_each_process_tries_only_its_own_gpu_and_never_falls_back(probed, monkeypatch, name):
    monkeypatch.setenv("WORLD_SIZE", "4")
    monkeypatch.setenv("LOCAL_RANK", "3")
    assert device.choose_device(name) == torch.device("cuda:3") and set(probed) == {"cuda:3"}
    monkeypatch.setenv("LOCAL_RANK", "1")
    with pytest.raises(onevec.OnevecError, match="no kernel image"):
        device.choose_device(name)


@pytest.mark.parametrize("chosen", ["ieee", "tf32"])
def test_torchs_own_precision_setting_survives_training(tokenizer, pairs, request, chosen):
    request.addfinalizer(lambda: setattr(torch.backends.cuda.matmul, "fp32_precision", "none"))
    torch.backends.cuda.matmul.fp32_precision = chosen
    objective = worker.objective(tokenizer, pairs, "laro", steps=2)
    loop.train(objective, objective.stage.optimisation, worker.RUNTIME, None)
    with tensor_float_32(torch.device("cuda")):
        assert torch.backends.cuda.matmul.fp32_precision == "tf32"
    assert torch.backends.cuda.matmul.fp32_precision == chosen


def test_a_gpu_without_a_utilisation_figure_still_logs_its_memory(monkeypatch):
    def unsupported(_):
        raise LookupError("NVML: not supported")

    monkeypatch.setattr(torch.cuda, "max_memory_allocated", lambda _: 2e9)
    monkeypatch.setattr(torch.cuda, "utilization", unsupported)
    assert device_load(torch.device("cuda")) == {"gpu_memory_gb": 2}


class Copies(TorchFunctionMode):
    """Whether each copy to a device was allowed not to wait."""

    def __init__(self):
        super().__init__()
        self.ahead = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is torch.Tensor.to and isinstance(args[1], torch.device):
            self.ahead.append((kwargs or {}).get("non_blocking", False))
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("ahead", [False, True])
def test_every_tensor_of_a_batch_is_copied_as_the_device_asks(tokenizer, pairs, ahead):
    objective = worker.objective(tokenizer, pairs, "vlaro")
    stepper = loop.Stepper(objective, objective.stage.optimisation, worker.RUNTIME)
    assert not stepper.copies_ahead
    stepper.copies_ahead, batch = ahead, next(objective.batches(0, stepper.share, stepper.device))
    with Copies() as copies:
        stepper.backward(0, batch)
    assert copies.ahead == [ahead] * 17


@pytest.mark.parametrize("kind", ["bivase", "laro", "vlaro"])
def test_a_loss_and_its_gradient_read_no_value_and_leave_no_tensor_behind(tokenizer, pairs, kind):
    """The meta device has no values, and refuses to mix with the CPU."""
    objective = worker.objective(tokenizer, pairs, kind, dropout=0.1)
    (batch,) = next(objective.batches(0, loop.Share(), torch.device("cpu")))
    with pytest.MonkeyPatch.context() as patch:  # meta has no autocast
        patch.setattr(torch, "is_autocast_enabled", lambda _: False)
        patch.setattr(torch, "autocast", lambda *_, **__: contextlib.nullcontext())
        objective.to("meta").train()(send_to_device(batch, "meta"))["loss"].backward()
    assert objective.model.table.weight.grad.is_meta


@pytest.mark.filterwarnings("ignore::UserWarning")  # nothing to pin memory for, and few cores
def test_the_workers_that_feed_a_gpu_give_the_same_batches(tokenizer, pairs):
    objective = worker.objective(tokenizer, pairs, "vlaro")
    own, fed = (
        [batch._asdict() for (batch,) in islice(objective.batches(3, loop.Share(), where), 5)]
        for where in map(torch.device, ("cpu", "cuda"))
    )
    torch.testing.assert_close(fed, own, atol=0, rtol=0)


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
