"""When the cells of 12_pretrained take the bundled weights, and when they train."""

from dataclasses import replace

import pytest

from onevec.models.location import BUNDLED
from onevec.study import params, run, store


class Computes(Exception):
    """Raised, with the result's name, in place of any download or training."""


@pytest.fixture
def earlier(published_run):
    """What the chapter loads before it has its model."""
    return {name: run.load(name) for name in ("pairs", "tests", "sentences")}


@pytest.fixture
def finished(earlier, tmp_path, monkeypatch):
    """A laptop run that reuses the record. Under `published`, the code would not be compared."""

    def refuse(self, opened, folder, *_):
        raise Computes(folder.parent.name)

    monkeypatch.setattr(store.Stored, "_compute", refuse)
    monkeypatch.setattr(run, "load", earlier.__getitem__)
    return params.resolve(
        {"profile": "laptop", "reuse_published": True, "output_dir": str(tmp_path / "laptop")}
    )


@pytest.fixture
def laptop_model(executed, finished):
    def laptop_model(*edits, **changes):
        finished.update(params.resolve(finished | changes))
        return executed("12_pretrained", *edits, until="train_model.bundled").model.result

    return laptop_model


# The trials come first, and an edit to what they share with the model would stop at them.
NO_TRIALS = {"pretrained_trial_steps": 0}


def test_the_laptop_profile_is_its_recipe_and_does_not_train_it_again(laptop_model):
    found = laptop_model()
    assert (found.origin, found.model) == ("bundled", BUNDLED)


def test_a_comment_and_parameters_that_it_does_not_read_change_nothing(laptop_model):
    comment = (
        "        self.streams, everyday",
        "        # A remark.\n        self.streams, everyday",
    )
    assert laptop_model(comment, device="cpu", vlaro_steps=9, **NO_TRIALS).model == BUNDLED


@pytest.mark.parametrize(
    "change",
    [{"seed": 1}, {"pretrained_steps": 9}, {"pretrained_bundled": False}],
    ids=lambda change: next(iter(change)),
)
def test_a_changed_parameter_trains(laptop_model, change):
    with pytest.raises(Computes, match=r"^vlaro-pretrained$"):
        laptop_model(**change, **NO_TRIALS)


def test_other_pair_languages_train(laptop_model, earlier):
    pairs = earlier["pairs"]
    earlier["pairs"] = replace(pairs, selection=replace(pairs.selection, languages=("hu",)))
    with pytest.raises(Computes, match=r"^start-pairs$"):
        laptop_model()


EDITS = {
    "a default of the recipe": ("ranking: float = 1.0", "ranking: float = 2.0"),
    "an argument": ("aligning, writing, 0.002", "aligning, writing, 0.004"),
    "the stored function": ("beta, batch_tokens // 2)", "beta, batch_tokens // 4)"),
    "a method of its objective": ("free_bits(kl, 0.2)", "free_bits(kl, 0.3)"),
    "a distant helper": ("0.01 * variances.mean()", "0.02 * variances.mean()"),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edited_cell_trains(laptop_model, edit):
    with pytest.raises(Computes, match=r"^vlaro-pretrained$"):
        laptop_model(edit, **NO_TRIALS)


def test_another_folding_counts_the_tokens_again(laptop_model):
    with pytest.raises(Computes, match=r"^start-tokens$"):
        laptop_model(('"ß": "ss", ', ""))


@pytest.mark.parametrize(
    "edit",
    [("share.fillna(1.0)]", "share.fillna(0.5)]"), ("merged.std(0) / 2", "merged.std(0) / 3")],
    ids=["draw_text", "trim_vocabulary"],
)
def test_an_edit_to_the_function_behind_an_input_trains(laptop_model, edit):
    with pytest.raises(Computes):
        laptop_model(edit, **NO_TRIALS)
