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
    comment = ("        self.everyday = ", "        # A remark.\n        self.everyday = ")
    assert laptop_model(comment, device="cpu", vlaro_steps=9, **NO_TRIALS).model == BUNDLED


@pytest.mark.parametrize(
    "change",
    [{"seed": 1}, {"pretrained_steps": 9}, {"pretrained_bundled": False}],
    ids=lambda change: next(iter(change)),
)
def test_a_changed_parameter_trains(laptop_model, change):
    with pytest.raises(Computes, match=r"^(vlaro-pretrained|start-on-recovery-text)$"):
        laptop_model(**change, **NO_TRIALS)


def test_other_pair_languages_train(laptop_model, earlier):
    pairs = earlier["pairs"]
    earlier["pairs"] = replace(pairs, selection=replace(pairs.selection, languages=("hu",)))
    with pytest.raises(Computes, match=r"^pretrained-pairs$"):
        laptop_model()


EDITS = {
    "an argument": ("text, stages, 0.002", "text, stages, 0.004"),
    "the stored function": ("beta), tokens // 2)", "beta), tokens // 4)"),
    "a method of its objective": (".kl(), 0.2)", ".kl(), 0.3)"),
    "a distant helper": ("** 0.15", "** 0.25"),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edited_cell_trains(laptop_model, edit):
    with pytest.raises(Computes, match=r"^vlaro-pretrained$"):
        laptop_model(edit, **NO_TRIALS)


def test_another_default_weight_trains(laptop_model):
    with pytest.raises(Computes, match=r"^pretrained-recovery$"):
        laptop_model(("vector: float = 3.0", "vector: float = 2.0"))


@pytest.mark.parametrize(
    "edit",
    [(".fillna(1.0)", ".fillna(0.5)"), ("merged.std(0) / 2", "merged.std(0) / 3")],
    ids=["draw_text", "trim_vocabulary"],
)
def test_an_edit_to_the_function_behind_an_input_trains(laptop_model, edit):
    with pytest.raises(Computes):
        laptop_model(edit, **NO_TRIALS)
