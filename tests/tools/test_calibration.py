"""Margin scoring, and the thresholds that are measured on public pairs."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.preprocessing import normalize

import onevec
from onevec.data.benchmarks import SampleBenchmarks
from onevec.files import read_json
from onevec.tools import calibration, mining, thresholds


def test_the_margin_has_its_closed_form():
    # A sentence has the cosine 1 with its partner, and `shared` with every other.
    shared, n, k = 0.3, 7, mining.NEIGHBOURS
    source = np.hstack([np.eye(n) * np.sqrt(1 - shared), np.full((n, 1), np.sqrt(shared))])
    pairs = mining.margin_pairs(source, source[::-1].copy())
    assert list(pairs["target"]) == list(reversed(range(n)))
    assert list(pairs["margin"]) == pytest.approx([k / (1 + (k - 1) * shared)] * n)


def test_blocks_give_the_pairs_of_the_whole_matrix(monkeypatch):
    monkeypatch.setattr(mining, "BLOCK", 7)
    source, target = np.split(normalize(np.random.default_rng(0).normal(size=(70, 8))), [30])
    cosines = source @ target.T
    across, down = np.sort(cosines, 1)[:, -4:], np.sort(cosines, 0)[-4:]
    margins = 2 * cosines / (across.mean(1)[:, None] + down.mean(0))
    forward = np.where(cosines >= across[:, :1], margins, 0).argmax(1)
    backward = np.where(cosines >= down[:1], margins, 0).argmax(0)
    expected = [(n, m, margins[n, m]) for n, m in enumerate(forward) if backward[m] == n]
    pairs = mining.margin_pairs(source, target)
    assert 5 < len(pairs) < 30
    np.testing.assert_allclose(pairs[["source", "target", "margin"]], expected)


def test_pairs_that_were_never_candidates_count_against_recall():
    scores, right = [4, 3, 2, 1], [True, False, False, True]
    assert calibration.best_threshold(scores, right, wanted=2, beta=0.5) == 4
    assert calibration.best_threshold(scores, right, wanted=20, beta=0.5) == 1
    figures = calibration.precision_and_recall(scores, right, wanted=10, threshold=3)
    assert (figures["precision"][0], figures["recall"][0]) == (0.5, 0.1)


def test_half_of_each_unaligned_file_has_a_partner():
    pairs = pd.DataFrame(
        {"text": [f"t{n}" for n in range(31)], "english": [*map(str, range(30)), "0"]}
    )
    source, target = calibration.unaligned(pairs)
    assert (len(source), len(target), len(source.index.intersection(target.index))) == (20, 20, 10)
    assert 30 not in {*source.index, *target.index}


class Sets(SampleBenchmarks):
    """With `spoilt`, the test pairs are mismatched."""

    def __init__(self, spoilt):
        self.step = -1 if spoilt else 1

    def _third(self, number, languages):
        rows = super()._third(number, languages).groupby("language").head(30)
        return rows.assign(english=list(rows["english"])[:: self.step])

    def sib200(self):
        rows = super().sib200().groupby("language").head(40)
        tested = rows["split"] == "test"
        return rows.assign(text=rows["text"].mask(tested, rows["text"].str[:: self.step]))

    def stsb_dev(self):
        return super().stsb()

    def stsb(self):
        rows = super().stsb()
        return rows.assign(score=list(rows["score"])[:: self.step])


def test_test_pairs_change_the_figures_and_not_the_thresholds():
    model = onevec.load()
    intact, spoilt = (calibration.calibrate(model, Sets(spoilt)) for spoilt in (False, True))
    for task in ("mining", "duplicates"):
        assert intact[task]["threshold"] == spoilt[task]["threshold"]
        assert intact[task]["scores"] != spoilt[task]["scores"]


def test_the_record_is_the_bundled_models():
    assert read_json(thresholds.RECORD)["weights"] == thresholds.parameters_hash(onevec.load()), (
        "Run `python -m onevec.tools.calibration --record`."
    )


def test_the_record_serves_a_saved_copy_and_no_other_weights(tmp_path):
    onevec.load().save(tmp_path / "copy")
    model = onevec.load(tmp_path / "copy")
    assert thresholds.recorded("mining", model) == read_json(thresholds.RECORD)["mining"]
    with torch.no_grad():
        model.autoencoder.table.weight[5, 0] += 1
    assert thresholds.recorded("mining", model) is None
