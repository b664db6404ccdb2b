"""The parts of the chapter on a pretrained start that could be wrong in silence."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from chapters import functions

from onevec.data.packing import pack
from onevec.models.encoder import token_states


@pytest.fixture(scope="module")
def cells():
    return functions("12_pretrained", "matching_tokens", "fitted")


def encoding(*ends):
    class Encoding(SimpleNamespace):
        def __len__(self):
            return len(self.offsets)

    return Encoding(offsets=[(0, 0), *zip([0, *ends], ends, strict=False), (0, 0)])


@pytest.mark.parametrize(
    ("ours", "theirs", "places"),
    [
        ((3, 7), (3, 7), [0, 1, 2, 3]),
        ((2, 3, 7), (3, 7), [0, 1, 1, 2, 3]),
        ((7,), (3, 5, 7), [0, 3, 4]),
        ((3, 7, 9), (3,), [0, 1, 1, 1, 2]),  # the teacher cut the text sooner
        ((), (), [0, 1]),
    ],
)
def test_a_token_learns_from_the_one_that_holds_its_last_character(cells, ours, theirs, places):
    assert cells.matching_tokens(encoding(*ours), encoding(*theirs)).tolist() == places


def test_a_fitted_layer_recovers_a_linear_map(cells):
    torch.manual_seed(0)
    wanted, found, inputs = torch.nn.Linear(6, 3), torch.nn.Linear(6, 3), torch.randn(500, 6)
    found.load_state_dict(cells.fitted(inputs, wanted(inputs).detach()))
    torch.testing.assert_close(found(inputs), wanted(inputs), atol=0.01, rtol=0)


def test_the_cut_and_the_batches(executed):
    chapter = executed("12_pretrained", until="recovered = distil")
    whole, cut = (chapter.cut_model(n).autoencoder.encoder for n in (None, 1))
    assert len(whole.encoder.layer) > len(cut.encoder.layer) == 1
    del whole.encoder.layer[1:]
    tokens = pack([[1, 30, 41, 7, 2], [1, 99, 2]])
    torch.testing.assert_close(token_states(cut, tokens), token_states(whole, tokens))

    text, weights = chapter.small_text, chapter.Weights()
    objective = chapter.Distilling(chapter.cut_model(1), text, chapter.own_teacher, weights, 256)
    rows, batches = chapter.rows_in(text), [b for plan in objective.plans(256) for b in plan]
    assert sorted(np.concatenate(batches)) == list(rows.index)
    translations = 0
    for numbers in batches:
        batch = objective.collate(numbers)
        x, y = batch["pairs"].numpy()
        assert list(rows["anchor"][numbers[x]]) == list(rows["text"][numbers[y]])
        assert torch.equal(batch["targets"][x], batch["targets"][y])
        assert len(batch["states"]) == batch["read"].sum()
        translations += len(x)
    assert translations == (rows["text"] != rows["anchor"]).sum() > 0
