"""A user's files in the study."""

import pytest
from chapters import computed, path

from onevec.evaluation.models import Tfidf
from onevec.steps.classifiers import frozen
from onevec.study import run as study_run
from onevec.study.execution import execute_here


@pytest.fixture
def corpus(run, write):
    def corpus(lines, **changes):
        source = {"format": "text", "path": str(write("text.txt", "\n".join(lines)))}
        given = run(corpora=[source | {"languages": "fi"}], languages="fi", **changes)
        return execute_here(path("01_corpus"), given)

    return corpus


def test_a_file_is_known_by_its_content(corpus, write):
    def cleaned(word):
        corpus(f"{word} {n}" for n in range(30))
        return "sentences" in computed()

    assert [cleaned("yksi"), cleaned("yksi"), cleaned("kaksi")] == [True, False, True]
    assert study_run._why_outdated("sentences", {}) == ""
    write("text.txt", "kolme")
    assert study_run._why_outdated("sentences", {}) == "text.txt has changed"


def test_a_task_is_scored_and_kept_out_of_training(corpus, write):
    rows = [(f"{word} lause {n}", word) for n in range(30) for word in ("hyvä", "paha")]
    task = write("task.csv", "Text;Label\n" + "".join(f"{text};{label}\n" for text, label in rows))
    files = [{"name": "mood", "language": "fi", "path": str(task)}]
    names = corpus((f"hyvä lause {n}" for n in range(70)), task_files=files)
    assert names["report"]["evaluation sentence"].item() == 30
    (probed,) = frozen(Tfidf("tfidf"), study_run.load("own_tasks"))
    assert probed["scores"][["task", "language", "metric", "value", "n"]].to_numpy().tolist() == [
        ["mood", "fi", metric, 1.0, 12] for metric in ("mcc", "accuracy")
    ]
