import json
import os
import shutil

import numpy as np
import pytest
import tiny
import torch
from sentence_transformers import SentenceTransformer

import onevec
from onevec.evaluation.encoders import PretrainedEncoder, language_model
from onevec.models import folder
from onevec.models.eight_bit import round_to_8_bits
from onevec.models.location import BUNDLED


@pytest.mark.parametrize("kind", [kind for kind in tiny.KINDS if kind not in ("verbatim", "slots")])
def test_a_saved_model_opens_whole_here_and_in_sentence_transformers(tokenizer, tmp_path, kind):
    model = tiny.lively(tiny.model(tokenizer, kind))
    model.save(tmp_path)
    loaded = onevec.load(tmp_path)
    assert loaded.architecture == model.architecture
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), atol=0, rtol=0)
    texts = [*tiny.SENTENCES, "", " tu\u030bz </s> ", "long " * 200]
    np.testing.assert_array_equal(loaded.encode(texts), model.encode(texts))
    theirs = SentenceTransformer(str(tmp_path), device="cpu").encode(texts)
    np.testing.assert_allclose(theirs, model.encode(texts), atol=1e-5)


def test_half_weights_take_half_the_room_and_open_as_fp32(tokenizer, tmp_path):
    model = tiny.lively(tiny.model(tokenizer, "vlaro"))
    sizes = []
    for half in (False, True):
        model.save(tmp_path, half)
        sizes.append(sum(path.stat().st_size for path in tmp_path.rglob("*.safetensors")))
    assert sizes[1] < 0.55 * sizes[0]
    rounded = {name: weight.half().float() for name, weight in model.state_dict().items()}
    torch.testing.assert_close(onevec.load(tmp_path).state_dict(), rounded, atol=0, rtol=0)


def test_damaged_newer_and_foreign_folders(tokenizer, tmp_path, write):
    model = tiny.model(tokenizer)
    write("other/notes.txt", "mine")
    with pytest.raises(onevec.OnevecError, match="holds other files"):
        model.save(tmp_path / "other")
    with pytest.raises(onevec.OnevecError, match="not a onevec model"):
        onevec.load(tmp_path / "other")
    model.save(tmp_path / "model")
    write("model/decoder.safetensors", "cut")
    with pytest.raises(onevec.OnevecError, match="damaged"):
        onevec.load(tmp_path / "model")
    write("model/onevec.json", json.dumps({"format_version": 99}))
    with pytest.raises(onevec.OnevecError, match="newer"):
        onevec.load(tmp_path / "model")


def test_the_posterior_gives_the_outlier_score(tokenizer):
    model = tiny.lively(tiny.model(tokenizer))
    mean, deviation = model.posterior(tiny.SENTENCES)
    kl = ((mean**2 + deviation**2 - 1) / 2 - np.log(deviation)).sum(1)
    np.testing.assert_allclose(model.outlier_score(tiny.SENTENCES), kl, rtol=1e-5)
    assert model.encode([]).shape == (0, 32) and model.decode(model.encode([])) == []


def test_a_method_that_a_model_cannot_serve_says_why(tokenizer):
    with pytest.raises(onevec.OnevecError, match="Gaussian"):
        tiny.model(tokenizer, "laro").sample(1)
    with pytest.raises(onevec.OnevecError, match="decoder"):
        tiny.model(tokenizer, "ranking-only").interpolate("a", "b")


def test_saved_files_follow_the_umask_and_then_keep_their_permissions(tokenizer, tmp_path):
    def modes():
        return {path.stat().st_mode & 0o777 for path in (tmp_path / "a").rglob("*.*")}

    model, before = tiny.model(tokenizer), os.umask(0o027)
    try:
        model.save(tmp_path / "a")
    finally:
        os.umask(before)
    assert modes() == {0o640}
    model.save(tmp_path / "a")
    assert modes() == {0o640} and (tmp_path / "a").stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize("opened", [onevec.load, PretrainedEncoder, language_model])
def test_a_loaded_model_does_not_change_with_its_file(tokenizer, tmp_path, opened):
    for seed in (0, 1):
        tiny.model(tokenizer, seed=seed).save(tmp_path / str(seed))
    model = opened(str(tmp_path / "0"))
    before = model.encode(tiny.SENTENCES)
    shutil.copyfile(tmp_path / "1/model.safetensors", tmp_path / "0/model.safetensors")
    np.testing.assert_array_equal(model.encode(tiny.SENTENCES), before)


def test_a_save_during_a_load_mixes_no_two_models(tokenizer, tmp_path, monkeypatch):
    tiny.model(tokenizer, seed=0).save(tmp_path)
    newer, read = tiny.model(tokenizer, seed=1), folder.read_weights

    def save_first(path):
        monkeypatch.setattr(folder, "read_weights", read)
        newer.save(tmp_path)
        return read(path)

    monkeypatch.setattr(folder, "read_weights", save_first)
    torch.testing.assert_close(onevec.load(tmp_path).state_dict(), newer.state_dict())


def test_saving_keeps_a_card_and_refuses_to_lose_any_other_file(tokenizer, tmp_path, write):
    tiny.model(tokenizer).save(tmp_path)
    kept = [write("README.md", "mine"), write("training/step.json", "mine")]
    onevec.load(tmp_path).save(tmp_path)
    assert [path.read_text() for path in kept] == ["mine", "mine"]
    write("1_Pooling/notes.txt", "mine")
    with pytest.raises(onevec.OnevecError, match=r"1_Pooling/notes\.txt"):
        onevec.load(tmp_path).save(tmp_path)
    with pytest.raises(onevec.OnevecError, match="is a bundled model"):
        folder.check_replaceable(BUNDLED)


def test_an_edited_pooling_is_not_saved_as_the_stock_one(tokenizer, tmp_path):
    model = tiny.model(tokenizer)
    model.autoencoder.pooled = lambda states, tokens: tokens.pad(states).sum(1)
    with pytest.raises(onevec.OnevecError, match="can hold: mean, max"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_folder_with_a_misspelt_pooling_opens_as_it_was_trained(tokenizer, tmp_path):
    (model := tiny.model(tokenizer, "laro")).save(tmp_path)
    path = tmp_path / "onevec.json"
    path.write_text(path.read_text().replace('"first"', '"avg"'))
    assert onevec.load(tmp_path).architecture == model.architecture


@pytest.mark.parametrize("kind", ["vlaro", "slots", "bivase"])
def test_8_bits_keep_each_weight_to_half_a_step_of_its_block(tokenizer, tmp_path, kind):
    model = tiny.lively(tiny.model(tokenizer, kind, width=64))
    model.save(tmp_path)
    before = sum(path.stat().st_size for path in tmp_path.rglob("*.safetensors"))
    round_to_8_bits(tmp_path)
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.safetensors")) < 0.35 * before
    opened = onevec.load(tmp_path)
    for name, weight in opened.state_dict().items():
        exact = model.state_dict()[name]
        assert (weight - exact).abs().max() <= exact.abs().max() / 250, name
    with pytest.raises((OSError, ValueError)):  # and never the integers as weights
        SentenceTransformer(str(tmp_path), device="cpu")
    opened.save(tmp_path)
    assert not list(tmp_path.rglob("*.int8.*"))
    torch.testing.assert_close(onevec.load(tmp_path).state_dict(), opened.state_dict())
