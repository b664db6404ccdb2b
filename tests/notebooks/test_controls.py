"""The second attempt at annealing."""

from onevec.study import run


def test_annealing_is_repeated_under_seeds_that_are_all_new(controls):
    cells = "guards = {", "def new_seeds(", "annealing_adds = {", "def by_attempt("
    cell = controls(*cells, control_seeds=1, annealing_seeds=2)
    first, second = (added.by_seed for added in cell.annealing_adds.values())
    assert (len(first), len(second)) == (1, 2) and len({*first, *second}) == 3
    assert list(run.load("annealing_again").by_seed) == list(second)
    assert cell.by_attempt("nats", cell.annealing_adds)["seeds"].tolist() == [1, 2]
