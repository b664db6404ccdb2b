import numpy as np
import pytest
import tiny
import torch
import transformers
from torch.nn import functional as F

from onevec.data.packing import pack, pack_shifted
from onevec.models.cost import training_flops
from onevec.models.encoder import token_states
from onevec.models.generation import generate
from onevec.training.losses import free_bits
from onevec_bench.plain import plain_loss

DECODING = [kind for kind in tiny.KINDS if kind != "ranking-only"]


def logits(model, sentences, z, language=0):
    decoder = model.decoder
    return F.linear(
        decoder(pack(sentences), z, model.table, language), *decoder.output_layer(model.table)
    )


def test_the_decoder_predicts_the_next_token():
    inputs, labels = pack_shifted([[1, 7, 8, 2], [1, 9, 2]])
    assert inputs.pad(inputs.ids).tolist() == [[1, 7, 8], [1, 9, 0]]
    assert labels.tolist() == [7, 8, 2, 9, 2]


@pytest.mark.parametrize("kind", tiny.KINDS)
def test_padding_changes_no_vector(tokenizer, kind):
    model = tiny.lively(tiny.model(tokenizer, kind))
    alone = np.stack([model.encode(sentence) for sentence in tiny.SENTENCES])
    np.testing.assert_allclose(model.encode(tiny.SENTENCES), alone, atol=1e-5)
    assert np.abs(alone[0] - alone[1]).max() > 0.01


@pytest.mark.parametrize("kind", DECODING)
def test_padding_changes_no_loss(tokenizer, kind):
    model = tiny.lively(tiny.model(tokenizer, kind))
    ids, z = model.token_ids(tiny.SENTENCES), torch.randn(4, model.width)
    loss = model.autoencoder.reconstruction
    alone = sum(loss(z[n : n + 1], *pack_shifted(ids[n : n + 1])) for n in range(4))
    torch.testing.assert_close(loss(z, *pack_shifted(ids)), alone)


@pytest.mark.parametrize("kind", DECODING)
def test_only_the_papers_gru_sees_later_tokens(tokenizer, kind):
    model = tiny.lively(tiny.model(tokenizer, kind)).autoencoder
    z = torch.randn(1, model.architecture.vector_width)
    before, after = (logits(model, [[1, 20, 21, last]], z)[:3] for last in (22, 23))
    assert torch.allclose(before, after, atol=1e-6) == (kind != "bivase")


@pytest.mark.parametrize("decoder", ["gru", "gru-causal"])
@pytest.mark.parametrize("recompute", [False, True])
def test_the_fast_path_gives_the_plain_loss_and_gradients(tokenizer, decoder, recompute):
    wrapped = tiny.lively(tiny.model(tokenizer, decoder=decoder))
    model, ids, noise = (
        wrapped.autoencoder.train(),
        wrapped.token_ids(tiny.SENTENCES),
        torch.randn(4, 32),
    )
    plain = plain_loss(model, ids, noise, 0.26, 0.2)
    plain.backward()
    expected = tiny.gradients(model)
    model.zero_grad()
    model.recompute = model.decoder.recompute = recompute
    q = model(pack(ids))
    fast = model.reconstruction(q.sample(noise), *pack_shifted(ids))
    fast = (fast + 0.26 * free_bits(q.kl(), 0.2).sum()) / 4
    fast.backward()
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(tiny.gradients(model), expected, atol=1e-4, rtol=1e-4)


@pytest.fixture(params=["Bert", "Roberta", "XLMRoberta"])
def checkpoint(request, tokenizer, tmp_path):
    torch.manual_seed(0)
    config = getattr(transformers, f"{request.param}Config")(
        vocab_size=len(tokenizer),
        hidden_size=24,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=40,
        max_position_embeddings=70,
        pad_token_id=0,
    )
    tiny.lively(transformers.AutoModelForMaskedLM.from_config(config)).save_pretrained(tmp_path)
    return str(tmp_path)


@pytest.mark.parametrize("intact", [True, False])
def test_only_an_intact_start_computes_what_its_checkpoint_did(tokenizer, checkpoint, intact):
    wrapped = tiny.model(tokenizer, "laro", start=checkpoint, start_intact=intact)
    tokens = wrapped.features(tiny.SENTENCES)
    causal = transformers.AutoModelForCausalLM.from_pretrained(checkpoint, is_decoder=True)
    expected = causal(tokens.pad(tokens.ids), tokens.mask, use_cache=False).logits[tokens.mask]
    nothing = torch.zeros(len(tiny.SENTENCES), 24)
    found = logits(wrapped.autoencoder, wrapped.token_ids(tiny.SENTENCES), nothing)
    assert torch.allclose(found, expected, atol=1e-4, rtol=1e-4) == intact


def test_a_pretrained_start_equals_stock_halves_with_the_repeated_memory(tokenizer, checkpoint):
    wrapped = tiny.model(
        tokenizer, "laro", start=checkpoint, start_intact=False, share_embeddings=False
    )
    model, tokens = wrapped.autoencoder, wrapped.features(tiny.SENTENCES)
    grid = tokens.pad(tokens.ids)
    states = transformers.AutoModel.from_pretrained(checkpoint)(grid, tokens.mask)[0]
    torch.testing.assert_close(token_states(model.encoder, tokens), states[tokens.mask])

    stock = transformers.AutoModelForCausalLM.from_pretrained(
        checkpoint, is_decoder=True, add_cross_attention=True
    )
    for ours, theirs in zip(model.decoder.layers, stock.base_model.encoder.layer, strict=True):
        cross = tiny.lively(theirs.crossattention)
        ours.memory[0], ours.memory[1], ours.norms[1] = (
            cross.self.value,
            cross.output.dense,
            cross.output.LayerNorm,
        )
    repeated = states[:, :1].expand_as(states)  # the paper's equation 3
    expected = stock(grid, tokens.mask, encoder_hidden_states=repeated, use_cache=False).logits[
        tokens.mask
    ]
    found = logits(model, wrapped.token_ids(tiny.SENTENCES), model(tokens).mean)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    expected.sum().backward()
    assert (
        cross.self.query.weight.grad.abs().max() < 1e-4 * cross.self.value.weight.grad.abs().max()
    )


def test_the_language_embedding_steers_the_decoder(tokenizer):
    model = tiny.lively(tiny.model(tokenizer, "laro", target_languages=("en", "es")))
    vectors = model.encode(tiny.SENTENCES)
    assert (
        model.decode(vectors, language="en")
        == model.decode(vectors)
        != model.decode(vectors, language="es")
    )


def test_albert_shares_its_layers(tokenizer):
    shallow, deep = (tiny.model(tokenizer, "albert", layers=n).autoencoder for n in (1, 4))
    assert isinstance(deep.encoder, transformers.AlbertModel) and deep.table.embedding_dim == 16
    assert shallow.parameter_counts() == deep.parameter_counts()


def uncached_beam_search(model, z, max_tokens, beams):
    live = [(0.0, [1])]
    for _ in range(max_tokens - 1):
        grown = [beam for beam in live if beam[1][-1] == 2]
        for score, ids in (beam for beam in live if beam[1][-1] != 2):
            best = logits(model, [ids], z[None])[-1].log_softmax(-1).topk(beams)
            grown += [
                (score + p, [*ids, t])
                for p, t in zip(*(part.tolist() for part in best), strict=True)
            ]
        live = sorted(grown, reverse=True)[:beams]
    unended = [(score, [token for token in ids if token != 2]) for score, ids in live]
    return max(unended, key=lambda beam: beam[0] / len(beam[1]))[1][1:]


@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize("kind", DECODING)
@torch.no_grad()
def test_cached_batched_decoding_equals_uncached(tokenizer, kind, beams):
    model = tiny.lively(tiny.model(tokenizer, kind)).autoencoder
    z = 2 * torch.randn(12, model.architecture.vector_width)
    first = logits(model, [[1, 9, 9]] * 12, z)
    # Make ending about as likely as going on, so that sentences end at different steps.
    model.decoder.output_layer(model.table)[1][2] += (first.amax(1) - first[:, 2]).quantile(0.3)
    decoded = generate(model, z, 1, 2, 9, beams)
    assert decoded == [uncached_beam_search(model, vector, 9, beams) for vector in z]
    assert len(set(map(len, decoded))) > 1


def test_useful_flops_in_closed_form(tokenizer):
    layer, output = 4 * 32 * 32 + 2 * 32 * 64, 32 * len(tokenizer)
    bivase, laro = (tiny.model(tokenizer, kind).autoencoder for kind in ("bivase", "laro"))
    assert training_flops(bivase, 10, 7) == 6 * (10 * 2 * layer + 7 * (13 * 32 * 32 + output))
    assert training_flops(laro, 10, 7) == 6 * (10 * 2 * layer + 7 * (2 * layer + 32 * 32 + output))


def test_weighted_pooling_is_the_weighted_mean_of_the_stock_states(tokenizer):
    model = tiny.lively(tiny.model(tokenizer, "weighted"))
    net, (ids,) = model.autoencoder, model.token_ids([tiny.SENTENCES[1]])
    states = net.encoder(torch.tensor([ids]))[0][0]
    weights = (10 * net.token_weights.weight[ids]).softmax(0)
    expected = net.latent.mean((weights * states).sum(0))
    assert weights.max() > 2 * weights.min()
    assert model.encode(tiny.SENTENCES)[1] == pytest.approx(expected.detach().numpy(), abs=1e-4)
