"""`make gpu-check` runs these. With `device=cpu` it rehearses all that a CPU can do."""

import os

import numpy as np
import pytest
import tiny
import torch
import worker

import onevec
from onevec import OnevecError
from onevec.evaluation.crosslingual import paired_cosines
from onevec.models.sentence_model import SentenceModel
from onevec.training.loop import Stepper, train
from onevec.training.runtime import Runtime

DEVICE = os.environ.get("ONEVEC_TEST_DEVICE", "cuda")
only_cuda = pytest.mark.skipif(DEVICE == "cpu", reason="needs a CUDA GPU")
pytestmark = pytest.mark.skipif(
    DEVICE != "cpu" and not torch.cuda.is_available(), reason="needs a CUDA GPU"
)
KINDS = ["bivase", "laro", "vlaro", "verbatim"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 2e-3), ("bf16", 0.08)])
def test_gradients_equal_the_cpus(tokenizer, pairs, kind, precision, tolerance):
    def flat(runtime):
        gradients = worker.first_gradients(worker.objective(tokenizer, pairs, kind), runtime)[1]
        return torch.cat([gradient.flatten().cpu() for gradient in gradients.values()])

    expected = flat(worker.RUNTIME)
    assert (flat(Runtime(DEVICE, precision)) - expected).norm() < tolerance * expected.norm()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_training_learns_logs_its_load_and_resumes(tokenizer, pairs, tmp_path, kind, precision):
    runtime = Runtime(DEVICE, precision, checkpoint_seconds=0, progress=False)
    first, second = (
        worker.objective(tokenizer, pairs, kind, dropout=0.1, steps=60) for _ in range(2)
    )
    history = train(first, first.stage.optimisation, runtime, tmp_path)
    dev = history.query("split == 'dev'")["reconstruction"]
    assert dev.iloc[-1] < 0.95 * dev.iloc[0]
    assert DEVICE == "cpu" or history["gpu_memory_gb"].max() > 0
    train(second, second.stage.optimisation, runtime, tmp_path)
    torch.testing.assert_close(second.state_dict(), first.state_dict(), atol=0, rtol=0)


@only_cuda
@pytest.mark.parametrize("kind", KINDS)
def test_a_step_never_waits_for_the_device(tokenizer, pairs, kind):
    objective = worker.objective(tokenizer, pairs, kind, dropout=0.1)
    stepper = Stepper(objective, objective.stage.optimisation, Runtime(DEVICE, "bf16"))
    batches = objective.batches(0, stepper.share, stepper.device)
    stepper(0, next(batches))
    batch = next(batches)
    assert batch[0].encoded.ids.is_pinned()
    torch.cuda.set_sync_debug_mode("error")
    try:
        stepper(1, batch)
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_moves_between_devices(tokenizer, tmp_path, kind):
    on_gpu = tiny.lively(tiny.model(tokenizer, kind)).to(DEVICE)
    on_gpu.save(tmp_path)
    on_cpu, vectors = onevec.load(tmp_path), on_gpu.encode(tiny.SENTENCES)
    np.testing.assert_allclose(vectors, on_cpu.encode(tiny.SENTENCES), atol=1e-5)
    assert on_gpu.decode(vectors, 2, max_tokens=4) == on_cpu.decode(vectors, 2, max_tokens=4)


def test_running_out_of_memory_names_the_parameter(tokenizer, pairs, tmp_path):
    objective = worker.objective(tokenizer, pairs, "vlaro")
    objective.register_forward_hook(lambda *_: torch.empty(2**50, device=DEVICE))
    with pytest.raises(OnevecError, match="Lower `batch_tokens`"):
        train(objective, objective.stage.optimisation, Runtime(DEVICE, progress=False), tmp_path)


@pytest.mark.parametrize("kind", KINDS)
def test_a_short_training_ends_where_the_cpus_does(tokenizer, pairs, kind):
    def trained(runtime):
        objective = worker.objective(tokenizer, pairs, kind, steps=20)
        history = train(objective, objective.stage.optimisation, runtime, None)
        vectors = SentenceModel(objective.model, tokenizer).encode(tiny.SENTENCES)
        return history["reconstruction"].iloc[-1], vectors

    (loss, vectors), (cpu_loss, cpu_vectors) = map(
        trained, (Runtime(DEVICE, "fp32"), worker.RUNTIME)
    )
    assert loss == pytest.approx(cpu_loss, rel=0.01)
    assert paired_cosines(vectors, cpu_vectors).min() > 0.99


@only_cuda
def test_the_gru_does_not_run_in_fp16_under_bf16(tokenizer, pairs):
    objective, seen = worker.objective(tokenizer, pairs, "bivase"), set()
    objective.model.decoder.first.register_forward_hook(lambda _, __, out: seen.add(out[0].dtype))
    worker.first_gradients(objective, Runtime(DEVICE, "bf16"))
    assert seen == {torch.float32}
