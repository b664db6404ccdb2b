import re

import pytest

from onevec import OnevecError
from onevec.models.architecture import Architecture
from onevec.models.hub import REVISIONS
from onevec.study import params, project
from onevec.study.kinds import PROFILES
from onevec.study.params import departures, read_params, resolve, values_of
from onevec_book import reference


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sead": 1}, "Did you mean `seed`"),
        ({"BIVASE_WIDHT": 1}, "Did you mean `bivase_width`"),
        ({"bivase": {"width": 8}}, "Unknown parameter `bivase`"),
        ({"profile": "quik"}, "Did you mean 'quick'"),
        ({"laro_pooling": "meen"}, "`laro_pooling` is 'meen'.*Did you mean 'mean'"),
        ({"bivase_layers": 0}, "nearest valid value is 1"),
        ({"laro_copy_share": 1.5}, "nearest valid value is 1"),
        ({"bivase_rate": 0}, "greater than 0"),
        ({"bivase_beta": float("nan")}, "finite"),
        ({"corpora": ["tatoba"]}, "Did you mean 'tatoeba'"),
        (
            {"corpora": [{"format": "text", "path": "a", "languages": "en", "encodng": "x"}]},
            "mean `encoding`",
        ),
        ({"corpora": [{"format": "moses", "path": "a", "languages": "en"}]}, "2 path"),
        ({"pair_languages": "[es]"}, "list as -y"),
        ({"languages": ["en,hu"]}, "list as -y"),
        ({"tatoeba_languages": ["hun"]}, "Did you mean 'hu'"),
        ({"variants": {"laro-x": {"laro_rte": 1}}}, "Did you mean `laro_rate`"),
        ({"laro_architecture": {"heads": 2}}, "Unknown parameter.*CHANGELOG"),
        ({"vlaro_token_dropout": 0.1}, "Unknown parameter.*CHANGELOG"),
    ],
)
def test_a_mistake_names_the_nearest_valid_choice(given, message):
    with pytest.raises(OnevecError, match=message):
        resolve(given)


def test_heads_must_divide_the_width():
    with pytest.raises(OnevecError, match="nearest that do: 8"):
        Architecture(width=64, heads=7)


def test_a_file_overrides_its_profile(write):
    path = write("a.yaml", "\ufeffprofile: paper\r\nlaro_rate: 1e-3\r\nlanguages: [en, no]\r\n")
    resolved = resolve({"settings": read_params(path)})
    assert values_of(resolved)["bivase_width"] == 768
    changes = params.typed(departures(resolved), params.declared_types())
    assert changes == {"laro_rate": 0.001, "languages": ["en", "no"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [("seed: 1\nseed: 2", "twice"), ("- a", "name: value"), ("a: [", "YAML")],
)
def test_a_bad_file(write, content, message):
    with pytest.raises(OnevecError, match=message):
        read_params(write("a.yaml", content))


@pytest.mark.parametrize("profile", PROFILES)
def test_a_profile_names_only_parameters_that_exist(profile):
    assert resolve({"settings": read_params(profile)}) == {"profile": profile}


@pytest.mark.parametrize(
    "path", sorted(project.PARAMS.glob("tuning/*")), ids=lambda path: path.stem
)
def test_every_trial_of_a_tuning_grid_has_settings_of_its_own(path):
    grid = read_params(path)
    base = read_params(grid["params"]) | grid["fixed"]
    assert len({repr(values_of(resolve(base | each))) for each in grid["trials"]}) == len(
        grid["trials"]
    )


@pytest.mark.parametrize("profile", PROFILES)
def test_the_best_known_setting_is_the_default_unless_the_paper_has_its_own(profile):
    values = values_of({"profile": profile})
    assert values["laro_start_intact"] == (profile != "paper")
    assert (values["vlaro_beta"], values["vlaro_ranking_margin"]) == (0.03, 0.5)
    assert bool(values["pretrained_start"]) == (profile in ("laptop", "paper"))


def test_each_parameter_has_a_default_and_a_type():
    assert set(params.declared_types()) == {*params.defaults(), "settings"}


def test_the_page_of_parameters_is_current():
    """If this fails, run `python -m onevec_book.reference`."""
    assert (project.BOOK / "guide/parameters.md").read_text("utf-8") == reference.parameter_page()


def test_changes_name_a_run_of_their_own_that_shares_the_cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def folders(**given):
        return [each.relative_to(tmp_path).as_posix() for each in params.folders(resolve(given))]

    plain = ["runs/sample", "runs/sample/steps"]
    assert folders() == folders(seed=0, device="cpu") == plain
    changed = ["runs/sample+bivase_beta=1", "runs/sample/steps"]
    assert folders(bivase_beta=1) == folders(settings={"bivase_beta": 1}) == changed
    assert re.fullmatch(r"runs/sample\+\w{8}", folders(laro_start="../a b")[0])


def test_every_hub_model_of_the_published_run_is_pinned():
    text = (project.PARAMS / "laptop.yaml").read_text("utf-8")
    assert set(re.findall(r": ([\w-]+/[\w-]+)", text)) == set(REVISIONS)
