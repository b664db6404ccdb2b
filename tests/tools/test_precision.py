"""Which calls encode in bf16, and that the two precisions are never mixed."""

import numpy as np
import pytest
import tiny

import onevec
from onevec.models import device


@pytest.fixture
def folder(tokenizer, tmp_path):
    tiny.lively(tiny.model(tokenizer, "vlaro")).save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("hardware", [True, False])
def test_search_follows_the_hardware_and_encode_does_not(folder, monkeypatch, hardware):
    monkeypatch.setattr(device, "has_fast_bf16", lambda _: hardware)
    assert onevec.Index(tiny.SENTENCES, folder).model.bf16 == hardware
    assert onevec.load(folder, precision="auto").bf16 == hardware
    assert not onevec.load(folder).bf16
    assert not onevec.Index(tiny.SENTENCES, folder, precision="fp32").model.bf16


def test_the_cache_keeps_the_precisions_apart(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("ONEVEC_CACHE", str(tmp_path / "cache"))

    def scores(precision, cache):
        options = {"spelling": False, "cache": cache, "precision": precision}
        return onevec.Index(tiny.SENTENCES, folder, **options).scores("Hi.")

    assert not np.array_equal(scores("bf16", True), scores("fp32", False))
    np.testing.assert_array_equal(scores("fp32", True), scores("fp32", False))


def test_an_unknown_precision_is_refused(folder):
    with pytest.raises(onevec.OnevecError, match="precision"):
        onevec.load(folder, precision="fp8")
