"""What commit 1e48fdc stored still opens. Its code wrote the files of `format_1/`."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
import worker

import onevec
from onevec.data.batching import Batching
from onevec.evaluation.scores import SCORE_COLUMNS
from onevec.files import read_json
from onevec.study import params, project, runner
from onevec.study.results import Result
from onevec.training.loop import train
from onevec.training.losses import KL, Ranking, Reconstruction
from onevec.training.optimizer import Optimisation
from onevec.training.pretraining import Pretraining, Stage
from onevec.training.schedules import Ramp

STORED = Path(__file__).parent / "format_1"


def test_a_model_gives_the_vectors_that_it_gave():
    vectors = onevec.load(STORED / "model").encode(tiny.SENTENCES)
    np.testing.assert_allclose(vectors, read_json(STORED / "vectors.json"), atol=1e-5)


def test_a_checkpoint_goes_on_to_the_weights_that_it_went_on_to(tokenizer, pairs, tmp_path):
    sizes = {"width": 8, "layers": 1, "feed_forward": 8, "decoder_layers": 1}
    model = tiny.model(tokenizer, "vlaro", seed=99, **sizes)  # only the checkpoint can match
    loss = Reconstruction() + Ramp(0.1, 0.3) * KL(0.2) + 4 * Ranking(margin=0.2)
    optimisation = Optimisation(8, 3e-3, optimizer="muon", evaluations=2)
    stage = Stage(loss, Batching(600, decoded_share=0.5), optimisation)
    shutil.copy(STORED / "checkpoint.pt", tmp_path)
    history = train(
        Pretraining(model.autoencoder, stage, pairs), optimisation, worker.RUNTIME, tmp_path
    )
    assert list(history.query("split == 'train'")["step"]) == list(range(1, 9))
    finished = onevec.load(STORED / "model").state_dict()
    # Attention ignores its key's bias, so that follows rounding alone.
    weights = {
        name: w for name, w in finished.items() if not name.endswith(("key.bias", "qkv.bias"))
    }
    ours = {name: model.state_dict()[name] for name in weights if "pooler" not in name}
    torch.testing.assert_close(ours, {name: weights[name] for name in ours}, atol=1e-4, rtol=0)


def test_a_result_and_its_scores_open():
    result = Result.open(STORED / "step")
    assert result.name == "vlaro-xnli" and list(result["scores"]) == SCORE_COLUMNS
    then = pd.read_csv(STORED / "step/scores.csv").sort_values("metric", ignore_index=True)
    pd.testing.assert_frame_equal(
        runner.scores_in([result]).reset_index(drop=True), then, check_dtype=False
    )


@pytest.mark.parametrize("path", sorted(STORED.glob("params/*")), ids=lambda path: path.stem)
def test_a_params_file_sets_all_that_it_set_once_the_changelog_is_followed(path):
    changelog = (project.ROOT / "CHANGELOG.md").read_text("utf-8")
    removed = re.findall(r"(?m)^\| (.*?) \|", changelog.partition("## Removed parameters")[2])
    given = {n: v for n, v in params.read_params(path).items() if f"`{n}`" not in str(removed)}
    values = params.values_of(params.resolve({"settings": given}))
    assert len(given) > 0 and {name: values[name] for name in given} == given
