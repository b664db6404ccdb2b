import json

import numpy as np
import pytest
import tiny
import torch
from sentence_transformers import SentenceTransformer

import onevec


@pytest.mark.parametrize("kind", tiny.KINDS)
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
