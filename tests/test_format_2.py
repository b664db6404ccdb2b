"""What commit 37a63d8 stored still opens. Its code wrote the files of `format_2/`.

Its checkpoints are those of `format_1/`.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import tiny

import onevec
from onevec.evaluation.scores import predictions
from onevec.files import read_json
from onevec.hashing import content_of
from onevec.study.results import Result
from onevec.study.store import stored

STEP = Path(__file__).parent / "format_2" / "step"


def test_a_model_gives_the_vectors_that_it_gave():
    vectors = onevec.load(STEP.with_name("model")).encode(tiny.SENTENCES)
    np.testing.assert_allclose(vectors, read_json(STEP.with_name("vectors.json")), atol=1e-5)


def test_a_keyed_result_opens_whole():
    result = Result.open(STEP)
    assert result.is_whole() and result["strength"] == 10
    pd.testing.assert_frame_equal(result["scores"], pd.read_csv(STEP / "scores.csv"))
    (found,) = predictions(result).itertuples()
    right = (found.label == found.predicted).mean()
    assert round(right, 6) == result["scores"].set_index("metric")["value"]["accuracy"]


def test_a_new_run_in_its_folder_leaves_it_as_it_is(run, tmp_path):
    old = tmp_path / "run/steps/tfidf-frozen" / Result.open(STEP).key
    shutil.copytree(STEP, old)
    run()
    assert stored("tfidf-frozen")(lambda: {"strength": 1})()["strength"] == 1
    assert content_of(old) == content_of(STEP)
