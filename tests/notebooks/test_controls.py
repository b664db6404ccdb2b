"""The second attempt at annealing."""

from chapters import SMALL, cells_through

from onevec.study.chapter import result


def test_annealing_is_repeated_under_seeds_that_are_all_new(run):
    resolved = run(controls=SMALL, control_seeds=1, annealing_seeds=2)
    cell = cells_through("15_controls", "def by_attempt", resolved)
    first, second = (added.by_seed for added in cell.annealing_adds.values())
    assert (len(first), len(second)) == (1, 2) and len({*first, *second}) == 3
    assert list(result("annealing_again").by_seed) == list(second)
    assert cell.by_attempt("nats", cell.annealing_adds)["seeds"].tolist() == [1, 2]
