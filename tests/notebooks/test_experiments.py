"""Each experiment's design, as its cells have it."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import tiny
import torch
from chapters import functions

from onevec import OnevecError
from onevec.evaluation.comparisons import mean_of
from onevec.evaluation.models import Peer, Tfidf, Trained
from onevec.evaluation.probes import fit_probe
from onevec.steps.classifiers import encode_task, frozen, search_head
from onevec.study.run import load, save

VAE = 'vae = control("bivase-small", four_losses())'


def test_phase_4_holds_the_beta_that_phase_3_reached(run, train_bivase):
    changes = {"bivase_plateau_patience": 1, "bivase_rate": 1e-9, "dev_evaluations": 7}
    phases = train_bivase(run(bivase_steps=40, **changes))
    assert (phases[3].trained["steps"], phases[3].lengths[2]) == (2, 14)
    assert phases[4].beta == pytest.approx(0.05 + 0.21 * 2 / 14)
    assert phases[4].trained["batches"] == sum(each.trained["steps"] for each in phases.values())


def last_log(run, phase=4):
    return run.phases[phase]["history"].query("split == 'train'").iloc[-1]


def test_each_guard_against_collapse_is_one_change_at_one_budget(controls):
    cell = controls(VAE, "guards = {", "guarded = ", "causal = control(", control_seeds=2)
    runs = cell.guarded + cell.causal
    trained = [each.phases[-1] for each in runs]
    assert [each.seed for each in trained] == [0, 1] * 6
    assert len({each.entry["weights"] for each in trained}) == 12
    assert {each["batches"] for each in trained} == {4}
    betas = {"beta-1": (1, 1), "low-beta": (0.26, 0.26), "free-bits": (1, 1), "annealed": (0, 1)}
    for each in runs:
        name = each.name.removeprefix("bivase-")
        for phase, beta in zip((1, 4), betas.get(name, (0, 0.26)), strict=True):
            log = last_log(each, phase)
            expected = log["reconstruction"] + beta * log["kl_clamped"]
            assert log["loss"] == pytest.approx(expected, 1e-4)
        has_free_bits = last_log(each)["kl_clamped"] > last_log(each)["kl"]
        assert has_free_bits == (name in ("free-bits", "small", "causal"))


def test_the_three_models_of_a_seed_share_phase_1_and_only_the_vae_pays_for_its_kl(controls):
    cell = controls("kl_seeds = [", "def noise_control(", "noisy = [", variational_seeds=2)
    for runs in zip(cell.variational, cell.autoencoder, cell.noisy, strict=True):
        assert len({each.phases[1].key for each in runs}) == 1
        assert len({each.phases[4].entry["weights"] for each in runs}) == 3
        paid = [last_log(each)["loss"] > last_log(each)["reconstruction"] for each in runs]
        assert paid == [True, False, False]
    assert [each.model().seed for each in cell.noisy] == [0, 1]


def test_the_second_attempt_changes_only_the_seeds_and_the_steps(controls):
    cells = "def new_seeds(", "kl_seeds = [", "train_longer = ", "train_shorter = "
    cell = controls(VAE, *cells, steps=8, variational_seeds=2)
    first = cell.vae[0].phases[4]
    assert [each.model().seed for each in cell.long_vae] == [100, 101]
    for vae, plain, short in zip(cell.long_vae, cell.long_autoencoder, cell.short_vae, strict=True):
        assert vae.phases[0].key == short.phases[0].key
        assert vae.phases[4]["batches"] == 4 * short.phases[4]["batches"]
        assert vae.phases[1].key == plain.phases[1].key
        assert vae.phases[4]["batches"] == plain.phases[4]["batches"] == 2.5 * first["batches"]
        assert vae.phases[4]["parameters"] == first["parameters"]
        paid = [last_log(each)["loss"] > last_log(each)["reconstruction"] for each in (vae, plain)]
        assert paid == [True, False]


@pytest.mark.parametrize("scale", [0.1, 100])
def test_larger_means_do_not_drown_the_controls_noise(scale):
    mean, noise = torch.randn(2, 500, 64, generator=torch.Generator().manual_seed(0))
    given = []
    encoded = SimpleNamespace(
        decoded=SimpleNamespace(noise=noise, inputs=None, labels=None, total=1),
        decoded_posterior=SimpleNamespace(mean=scale * mean),
        model=SimpleNamespace(reconstruction=lambda z, *_: given.append(z) or 0),
    )
    functions("15_controls", "NoisyReconstruction").NoisyReconstruction(0.7)(encoded)
    assert (given[0] / scale - mean).std().item() == pytest.approx(0.7, abs=0.02)


def test_a_misspelt_control_gets_no_baseline(run):
    with pytest.raises(OnevecError, match="Did you mean `bivase_width`"):
        run(controls={"bivase_widht": 8})
    run()
    with pytest.raises(OnevecError, match="No chapter saves 'bivase-casual'"):
        load("bivase-casual")


def test_tfidf_is_tfidf_whatever_its_name(finished):
    task, untrained = load("tasks")[0], load("untrained")[0]
    assert (
        encode_task(Tfidf("tfidf"), task)["width"]
        == encode_task(Tfidf("other"), task)["width"]
        > 500
    )
    with pytest.raises(ValueError, match="vocabulary"):  # and with no text, it is no constant
        Tfidf("tfidf").load(None)
    assert encode_task(Trained("tfidf", untrained.result), task)["width"] == 64


def test_a_peer_is_probed_like_any_model(finished, tokenizer, tmp_path):
    model = tiny.lively(tiny.model(tokenizer))
    model.save(tmp_path / "peer")
    peer, task = Peer("peer", str(tmp_path / "peer")), load("tasks")[0]
    (probed,) = frozen(peer, [task])
    assert probed["dev_mcc"] == pytest.approx(fit_probe(model.encode, task.rows())[1])
    size = encode_task(peer, task)["parameters"]
    assert size >= model.autoencoder.parameter_counts()["encoder"]


def test_a_variants_name_is_checked(finished, excerpt):
    with pytest.raises(OnevecError, match="as laro-NAME"):
        excerpt(finished, "09_laro", 'run.save("laros"', variants={"mine": {}})


def test_only_a_named_variant_is_left_out_of_the_benchmarks(finished, excerpt):
    laro, mean, vlaro = load("translators")
    other = replace(mean, model=replace(mean.model, name="laro-other"))
    save("translators", [laro, mean, other, vlaro])
    cell = excerpt(finished, "11_crosslingual", "neural = [", unbenchmarked=["laro-mean", "vlaro"])
    assert [model.name for model in cell.neural] == ["laro", "laro-other", "vlaro"]


def test_the_ladder_climbs_by_budget_and_each_rung_has_its_own_untrained_encoder(
    run, train_bivase, excerpt
):
    ladder = {"up": {"bivase_width": 24, "bivase_steps": 8}, "down": {"bivase_batch_tokens": 99}}
    train_bivase(resolved := run(ladder=ladder, languages="en"))
    excerpt(resolved, "08_tasks", 'run.save("tasks"')
    cells = "def rung(", 'run.save("ladder_rungs"', 'run.save("ladder_growth"'
    excerpt(resolved, "15_controls", "def latent_use(", *cells)
    rungs, gains = load("ladder_rungs"), load("ladder_gains")
    assert list(gains) == ["bivase-down", "bivase", "bivase-up"]
    assert [each["untrained"].result["width"] for each in rungs] == [16, 16, 24]
    top, bottom = (mean_of(gains[name].values()).score() for name in ("bivase-up", "bivase-down"))
    assert load("ladder_growth").score().value == pytest.approx(top.value - bottom.value)


def test_a_search_of_the_head_takes_a_grid(finished, excerpt):
    grids = {"frozen-paper": {"rate": [0.1, 0.01]}}
    excerpt(finished, "13_search", 'run.save("searches"', grids=grids)
    model, task = load("untrained")[0], load("tasks")[0]
    found = search_head(model, task, encode_task(model, task), load("searches").head)
    assert list(found["trials"]["rate"]) == [0.1, 0.01]
    assert set(found["scores"]["protocol"]) == {"frozen-paper"}
