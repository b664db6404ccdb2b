import shutil
import unicodedata

import numpy as np
import pandas as pd
import pytest
import tiny
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

import onevec
from onevec.data import sample


@pytest.fixture
def model(tokenizer):
    return tiny.lively(tiny.model(tokenizer, "vlaro"))


def test_accents_empty_text_and_a_bare_string(model):
    composed = "Árvíztűrő tükörfúrógép"
    decomposed = unicodedata.normalize("NFD", composed)
    np.testing.assert_array_equal(model.encode(decomposed), model.encode([composed])[0])
    assert np.isfinite(model.encode("")).all() and model.encode([]).shape == (0, 32)
    assert model.posterior("Hi.")[1].shape == (32,) and model.outlier_score("Hi.").shape == ()


@pytest.mark.parametrize("method", ["encode", "posterior", "outlier_score"])
@pytest.mark.parametrize("item", [None, float("nan"), pd.NA, b"bytes", "\ud800"], ids=ascii)
def test_what_is_no_text_is_named_by_its_position(model, method, item):
    with pytest.raises(onevec.OnevecError, match="position 1"):
        getattr(model, method)(pd.Series(["fine", item], index=[7, 3], dtype=object))


def test_long_text_is_cut_with_one_warning(model):
    fitting = " ".join(["the"] * 62)
    with pytest.warns(onevec.TruncationWarning, match="^2 sentences .* 64 tokens") as caught:
        vectors = model.encode([fitting, fitting + " end", fitting * 9])
    assert [each.message.rows for each in caught] == [[1, 2]]
    np.testing.assert_allclose(vectors[1], vectors[0], atol=1e-5)


@pytest.mark.parametrize("vectors", [np.zeros(31), np.full(32, np.nan), "a sentence"], ids=np.size)
def test_decode_takes_only_vectors(model, vectors):
    with pytest.raises(onevec.OnevecError, match="`decode` takes"):
        model.decode(vectors)


def test_an_encoder_in_a_pipeline(model, tmp_path):
    model.save(tmp_path / "model")
    rows, head = sample.table("labelled")[::6], LogisticRegression(max_iter=500)
    pipeline = clone(make_pipeline(onevec.Vectorizer(tmp_path / "model"), head))
    np.testing.assert_array_equal(
        cross_val_predict(pipeline, rows["en"], rows["tense"], cv=2),
        cross_val_predict(head, model.encode(rows["en"]), rows["tense"], cv=2),
    )
    frame = onevec.Vectorizer(model).set_output(transform="pandas").fit_transform(rows[["en"]])
    assert frame.shape == (len(rows), 32) and frame.index.equals(rows.index)


def test_a_hub_name_opens_the_hubs_cached_folder(model, tmp_path, monkeypatch):
    repository, commit = tmp_path / "hub/models--someone--encoder", "0" * 40
    model.save(repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    np.testing.assert_array_equal(onevec.load("someone/encoder").encode("a"), model.encode("a"))
    with pytest.raises(onevec.OnevecError, match="no folder, and the Hub"):
        onevec.load("someone/missing")


def test_a_folder_with_any_file_cut_or_missing_is_called_damaged(model, tmp_path):
    model.save(tmp_path / "whole")
    read = [*(tmp_path / "whole").rglob("*.safetensors"), *(tmp_path / "whole").glob("tokenizer*")]
    for path in [*read, tmp_path / "whole/config.json"]:
        for harm in (lambda file: file.write_bytes(file.read_bytes()[:50]), lambda f: f.unlink()):
            shutil.copytree(tmp_path / "whole", tmp_path / "harmed", dirs_exist_ok=True)
            harm(tmp_path / "harmed" / path.relative_to(tmp_path / "whole"))
            with pytest.raises(onevec.OnevecError, match="damaged"):
                onevec.load(tmp_path / "harmed")
