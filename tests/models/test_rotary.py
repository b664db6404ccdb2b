"""Writing and reading by rotation, and a vector that is wider than the model."""

import numpy as np
import pytest
import tiny
import torch
from sentence_transformers import SentenceTransformer

import onevec
from onevec.data.packing import pack
from onevec.models.rotary import RotaryPooling, rotate, slot_directions


def test_a_rotation_multiplies_each_pair_by_a_root_of_unity():
    x, positions = torch.randn(5, 12), torch.tensor([0, 1, 4, -2, 9])
    turns = np.exp(2j * np.pi * np.outer(positions, np.arange(6)) / 6)
    expected = (x[:, :6].numpy() + 1j * x[:, 6:].numpy()) * turns
    found = rotate(x, positions)
    np.testing.assert_allclose(found, np.hstack([expected.real, expected.imag]), atol=1e-5)
    torch.testing.assert_close(rotate(found, -positions), x)


def test_turning_back_finds_each_token_with_no_training():
    torch.manual_seed(0)
    table, pooling = torch.randn(200, 256), RotaryPooling(256, 1024)
    tokens = pack([torch.randperm(200)[:length].tolist() for length in (20, 7)])
    z = pooling.pool(table[tokens.ids], tokens)
    read = rotate(z[tokens.rows], -tokens.positions)
    assert (read @ pooling(table).T).argmax(1).tolist() == tokens.ids.tolist()


@pytest.mark.parametrize(("width", "slot"), [(1024, 6), (64, 8), (50, 4), (12, 2)])
def test_the_slots_of_all_positions_are_orthonormal(width, slot):
    directions = slot_directions(width, slot)
    every = torch.cat([rotate(directions, torch.full([slot], t)) for t in range(width // slot)])
    torch.testing.assert_close(every @ every.T, torch.eye(len(every)), atol=1e-5, rtol=0)


def test_the_decoder_reads_the_slot_of_the_token_that_it_predicts(tokenizer):
    net = tiny.lively(tiny.model(tokenizer, "slots")).autoencoder
    tokens, z = pack([[1, 7, 8, 9]]), torch.randn(1, 256)
    third_slot = rotate(slot_directions(256, 4)[:1], torch.tensor([3]))
    before, after = (net.decoder(tokens, each, net.table) for each in (z, z + third_slot))
    assert ((after - before).abs().amax(1) > 1e-3).tolist()[:3] == [False, False, True]


def test_the_kl_is_minus_log_sigma_for_each_dimension(tokenizer):
    model = tiny.lively(tiny.model(tokenizer, "verbatim", latent_width=96))
    mean, deviation = model.posterior(tiny.SENTENCES)
    assert mean.shape == (4, 96) and len(set(deviation[:, 0])) == 4
    np.testing.assert_allclose((mean**2 + deviation**2).mean(1), 1, rtol=1e-4)
    np.testing.assert_allclose(model.outlier_score(tiny.SENTENCES), -np.log(deviation).sum(1), 1e-4)


@pytest.mark.parametrize("latent", ["gaussian", "point"])
def test_its_folder_opens_here_and_gives_no_mean_in_sentence_transformers(
    tokenizer, tmp_path, latent
):
    model = tiny.lively(tiny.model(tokenizer, "verbatim", latent_width=96, latent=latent))
    for _ in range(2):  # the second replaces the first
        model.save(tmp_path)
    torch.testing.assert_close(onevec.load(tmp_path).state_dict(), model.state_dict())
    with pytest.raises((ValueError, onevec.OnevecError), match=r"onevec\.models\.rotary|rotation"):
        SentenceTransformer(str(tmp_path), device="cpu")
    with pytest.raises(onevec.OnevecError, match=r"Open it with `onevec\.load`"):
        SentenceTransformer(str(tmp_path), device="cpu", trust_remote_code=True)


def test_a_wider_mean_is_the_same_in_sentence_transformers(tokenizer, tmp_path):
    model = tiny.lively(tiny.model(tokenizer, "vlaro", latent_width=50, latent_norm=True))
    model.save(tmp_path)
    theirs = SentenceTransformer(str(tmp_path), device="cpu").encode(tiny.SENTENCES)
    np.testing.assert_allclose(theirs, model.encode(tiny.SENTENCES), atol=1e-5)
    assert theirs.shape == (4, 50) and len(onevec.load(tmp_path).decode(theirs, beams=2)) == 4


def test_it_decodes_to_its_own_limit_and_not_to_the_usual_80(tokenizer):
    model = tiny.model(tokenizer, "verbatim", max_tokens=100)
    with torch.no_grad():
        model.autoencoder.decoder.output_bias[tokenizer.convert_tokens_to_ids("a")] = 99
    assert model.decode(model.encode("Hi.")) == ["a" * 99]


@pytest.mark.parametrize(
    ("kind", "changes", "message"),
    [
        ("verbatim", {"latent_width": 33}, "must be even"),
        ("verbatim", {"latent_norm": True}, "its own norm"),
        ("slots", {"max_tokens": 65}, "has 64 slots"),
        ("vlaro", {"slot_width": 4}, "needs rotary"),
        ("laro", {"latent_width": 64}, "linear head"),
        ("bivase", {"reading": "rotary"}, "Only the Transformer"),
    ],
)
def test_parts_that_do_not_fit_are_refused(tokenizer, kind, changes, message):
    with pytest.raises(onevec.OnevecError, match=message):
        tiny.model(tokenizer, kind, **changes)
