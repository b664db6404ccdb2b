"""What one chapter saves is what the next one loads."""

import json

import numpy as np
import pandas as pd
import pytest

from onevec import OnevecError
from onevec.data.batching import Batching
from onevec.study.values import from_json, to_json
from onevec.training.losses import KL, Reconstruction
from onevec.training.schedules import Ramp


def travelled(value):
    return from_json(json.loads(json.dumps(to_json(value))), find=None)


@pytest.mark.parametrize(
    "value",
    [
        [1, 0.1, "a", None, True],
        {("a", 1): {"result": (2, [3])}},
        Batching(tokens=7, copy_share=0.25),
        Reconstruction() + Ramp(0.1, 0.3) * KL(0.2),
    ],
)
def test_a_value_comes_back_equal(value):
    assert travelled(value) == value


def test_a_table_and_an_array_come_back_equal():
    table = pd.DataFrame({"text": ["=1", "NA"], "x": [0.1, np.nan]}, pd.Index(["a", "b"], name="n"))
    pd.testing.assert_frame_equal(travelled(table), table)
    np.testing.assert_array_equal(travelled(np.eye(2) / 3), np.eye(2) / 3)


def test_code_does_not_travel():
    with pytest.raises(OnevecError, match="A function cannot be saved"):
        to_json({"probe": lambda: 0})
