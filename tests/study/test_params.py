import nbformat
import pytest

from onevec import OnevecError
from onevec.study import project, reference
from onevec.study.notebook import given_parameters
from onevec.study.params import departures, load_params, read_params
from onevec.study.schema import FIELDS, PROFILES


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sead": 1}, "Did you mean `seed`"),
        ({"BIVASE_WIDHT": 1}, "Did you mean `bivase_width`"),
        ({"bivase": {"width": 8}}, "Unknown parameter `bivase`"),
        ({"profile": "quik"}, "Did you mean 'quick'"),
        ({"laro_pooling": "meen"}, "`laro_pooling` is 'meen'.*Did you mean 'mean'"),
        ({"bivase_layers": 0}, "nearest valid value is 1"),
        ({"vlaro_copy_share": 1.5}, "nearest valid value is 1"),
        ({"bivase_rate": 0}, "greater than 0"),
        ({"bivase_beta": float("nan")}, "finite"),
        ({"bivase_heads": 7}, "nearest that do: 8"),
        ({"corpora": ["tatoba"]}, "Did you mean 'tatoeba'"),
        (
            {"corpora": [{"format": "text", "path": "a", "languages": "en", "encodng": "x"}]},
            "mean `encoding`",
        ),
        ({"corpora": [{"format": "moses", "path": "a", "languages": "en"}]}, "2 path"),
        ({"tatoeba_languages": ["hun"]}, "Did you mean 'hu'"),
        ({"variants": {"laro-x": {"laro_rte": 1}}}, "Did you mean `laro_rate`"),
        ({"variants": {"vlaro-small": {}}}, "ablation"),
        ({"vlaro_translation_weight": 0, "vlaro_ranking_weight": 0}, "both be 0"),
    ],
)
def test_a_mistake_names_the_nearest_valid_choice(given, message):
    with pytest.raises(OnevecError, match=message):
        load_params(given)


def test_a_file_overrides_its_profile(write):
    path = write("a.yaml", "\ufeffprofile: paper\r\nlaro_rate: 1e-3\r\nlanguages: [en, no]\r\n")
    params = load_params(read_params(path))
    assert params.bivase.width == 768
    assert departures(params) == {"laro_rate": 0.001, "languages": ["en", "no"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [("seed: 1\nseed: 2", "twice"), ("- a", "name: value"), ("a: [", "YAML")],
)
def test_a_bad_file(write, content, message):
    with pytest.raises(OnevecError, match=message):
        read_params(write("a.yaml", content))


@pytest.mark.parametrize("path", sorted(project.PARAMS.glob("*.yaml")), ids=lambda path: path.stem)
def test_the_shipped_files_are_valid(path):
    assert load_params(read_params(path)).profile == (
        path.stem if path.stem in PROFILES else "quick"
    )


def test_a_notebooks_parameters_are_its_latest_parameter_cells():
    history = [
        "",
        "# Parameters\nold = 1",
        "x = 2",
        "# Parameters. Ours\nseed = None",
        "# Parameters\nsead = 3",
        "open()",
    ]
    namespace = {"In": history, "old": 1, "x": 2, "seed": None, "sead": 3}
    assert given_parameters(namespace) == {"seed": None, "sead": 3}


def test_what_is_generated_from_the_schema_is_current():
    """If this fails, run `python -m onevec.study.reference`."""
    assert reference.PAGE.read_text("utf-8") == reference.parameter_page()
    for path in project.NOTEBOOKS.glob("*.ipynb"):
        first, *rest = (cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
        assert (first.source, first.metadata["tags"]) == (
            reference.parameter_cell(),
            ["parameters"],
        )
        assert not any(cell.outputs for cell in rest)
        assigned = {line.split(" = ")[0] for cell in rest for line in cell.source.splitlines()}
        assert assigned.isdisjoint(FIELDS)
