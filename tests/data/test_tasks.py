import json

import pytest

from onevec import OnevecError
from onevec.data import registry, sample, tasks
from onevec.data.benchmarks import PublicBenchmarks, SampleBenchmarks
from onevec.data.task_files import TaskFile
from onevec.data.tasks import build_somo
from onevec.data.text import key
from onevec.data.treebanks import Annotated, Word, read_conllu, read_nerkor

PAST, PRESENT = (f"Mood=Ind|Tense={tense}|VerbForm=Fin" for tense in ("Past", "Pres"))


@pytest.mark.parametrize(
    ("helper", "verb_features", "tense"),
    [
        (("often", "ADV", "RB", "_", "advmod"), PAST, 1),
        (("has", "AUX", "VBZ", PRESENT, "aux"), "Tense=Past|VerbForm=Part", 0),
        (("was", "AUX", "VBD", PAST, "aux:pass"), "Tense=Past|VerbForm=Part", 1),
        (("will", "AUX", "MD", "VerbForm=Fin", "aux"), "VerbForm=Inf", 0),
        (("might", "AUX", "MD", "VerbForm=Fin", "aux"), "VerbForm=Inf", None),
        (("knows", "VERB", "VBZ", PRESENT, "advcl"), PAST, 1),
        (("please", "INTJ", "UH", "_", "discourse"), "Mood=Imp|Tense=Pres|VerbForm=Fin", None),
    ],
)
def test_tense_is_the_main_clauses_finite_verbs(write, helper, verb_features, tense):
    form, upos, xpos, features, relation = helper
    path = write(
        "a.conllu",
        f"# text = {form} cut\n1-2\tboth\t_\t_\t_\t_\t_\t_\t_\t_\n"
        f"1\t{form}\t{form}\t{upos}\t{xpos}\t{features}\t2\t{relation}\t_\t_\n"
        f"2\tcut\tcut\tVERB\t_\t{verb_features}\t0\troot\t_\t_\n\n",
    )
    (sentence,) = read_conllu(path)
    assert sentence.tense == tense
    assert sentence.words[-1][:2] == (len(form) + 1, "cut")


def test_nerkor_needs_its_verbs_to_agree(write):
    def lines(*tokens):
        return "".join(
            f"{form}\t_\t{upos}\t_\t{features}\tO\t_\n" for form, upos, features in tokens
        )

    came, comma = ("Jött", "VERB", PAST), (",", "PUNCT", "_")
    text = "# global.columns = FORM\n" + lines(came, comma, ("#tag", "X", "_")) + "\n"
    first, second = read_nerkor(write("a", text + lines(came, comma, ("lát", "VERB", PRESENT))))
    assert (first.text, first.tense, second.tense) == ("Jött, #tag", 1, None)


def test_somo_swaps_one_word_for_one_of_its_kind():
    nouns = {
        "Cats": "plural",
        "Dogs": "plural",
        "Owls": "plural",
        "Eels": "plural",
        "Tea": "one",
        "Jam": "one",
    }
    originals = [list(nouns)[n % 6] for n in range(300)]
    task = build_somo(
        [Annotated(f"{w} {n}.", None, [Word(0, w, nouns[w])]) for n, w in enumerate(originals)], 0
    )
    partner = {"Cats": "Dogs", "Owls": "Eels", "Tea": "Jam"}
    partner |= {b: a for a, b in partner.items()}
    numbers = [int(text.split()[1][:-1]) for text in task["text"]]
    assert len(set(numbers)) == len(numbers) > 200
    for text, label, number in zip(task["text"], task["label"], numbers, strict=True):
        assert text.split()[0] == (
            partner[originals[number]] if label == "1" else originals[number]
        )


@pytest.mark.parametrize("language", ["en", "hu"])
def test_the_samples_tasks_are_balanced_and_do_not_leak(language):
    sets = SampleBenchmarks()
    built = {
        "tense": tasks.build_tense(sets.annotated(language), 0),
        "somo": build_somo(sets.annotated(language), 0),
        "acceptability": sets.acceptability(language, 0),
        "sentiment": sets.sentiment(language, 0),
    }
    training = set(sample.table("training")[language].map(key))
    for name, task in built.items():
        assert task["text"].map(key).is_unique and training.isdisjoint(task["text"].map(key))
        counts = task.groupby(["split", "label"]).size().unstack()
        assert counts.shape == (3, 2)
        assert name not in ("tense", "somo") or (counts["0"] == counts["1"]).all()


def test_senteval_format(write):
    rows = [
        f'{split}\t{label}\textra\t"{split} {label} .\n'
        for split in ("tr", "va", "te")
        for label in ("PAST", "PRES")
    ]
    task = TaskFile(
        name="tense", language="en", format="senteval", path=str(write("a", "".join(rows)))
    ).read(0)
    assert len(task) == 6
    assert task.query("split == 'dev' and label == 'PAST'")["text"].item() == '"va PAST .'


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("aaaa", "needs two classes"),
        ("aAbb", "letter case"),
        (["a", "", "b"], "empty field"),
        ("ab", "fewer than two"),
    ],
)
def test_a_bad_task_names_the_cause(write, labels, message):
    path = write("a.csv", "text,label\n" + "".join(f"row {n},{y}\n" for n, y in enumerate(labels)))
    with pytest.raises(OnevecError, match=message):
        TaskFile(name="own", language="en", path=str(path)).read(0)


@pytest.fixture
def stand_in(write, monkeypatch):
    """Serves made-up content, chosen by the registered file, in place of each download."""

    def stand_in(content):
        monkeypatch.setattr(registry, "fetch", lambda file: write(file.path, content(file)))

    return stand_in


def test_the_task_files_formats(stand_in):
    contents = {
        "cola": 'src\t0\t*\t"Him left.',
        "sst2": "1 good -lrb- very -rrb-\n",
        "husst": '[{"Sent": "Jó.", "label": "positive"}]',
    }
    stand_in(lambda file: contents[file.collection])
    assert tasks.read_cola("train") == [['"Him left.', "0"]]
    assert tasks.read_sst2("dev") == [["good ( very )", "1"]]
    assert tasks.read_hulu("husst", "train") == [["Jó.", "positive"]]


def test_the_benchmarks_formats(stand_in):
    def content(file):
        language = file.languages
        question = {"id": "q", "question": f"Why {language}?"}
        return {
            "xnli": "language\tsentence1\tsentence2\tpairID\n"
            "es\tuno\tdos\t1\nen\tone\ttwo\t1\nen\tx\ty\t2\n",
            "xquad": json.dumps(
                {"data": [{"paragraphs": [{"context": language, "qas": [question]}]}]}
            ),
            "stsb": '"Yes, sir",No,2.5\r\n',
            "sib200": 'index_id\tcategory\ttext\n1\ttravel\t"A ""b"""\n',
        }.get(file.collection, f"{language}\r\n")

    stand_in(content)
    sets = PublicBenchmarks()

    def rows(table, language):
        return table[table.pop("language") == language].to_numpy().tolist()

    assert rows(sets.xnli(), "es") == [["uno", "one"], ["dos", "two"]]
    assert rows(sets.tatoeba(), "hu") == [["hun", "eng"]]
    assert rows(sets.ntrex(), "es") == [["es", "en"]]
    assert rows(sets.xquad(), "es") == [["Why es?", "en"]]
    assert rows(sets.stsb(), "en") == [["Yes, sir", "No", 2.5]]
    assert rows(sets.sib200(), "hu")[2] == ['A "b"', "travel", "test"]
