import csv
import re
import shlex
import shutil
from dataclasses import replace

import numpy as np
import pytest
import sacrebleu
import torch
from sklearn.metrics.pairwise import cosine_similarity

import onevec
from onevec.data import sample
from onevec.data.corpus import Selection, build_corpus, open_split
from onevec.data.tables import Reading
from onevec.models.sentence_model import SentenceModel
from onevec.tools import corpora, training
from onevec.tools.recipes import RECIPES
from onevec.training.pretraining import Pretraining

PAIRS = sample.table("training")[["es", "en"]][:120]
DEV_SPLIT = Selection((corpora.TEXT,), ("en",), dev_rows=training.DEV_ROWS)
QUICKLY = "--steps", 4, "--output", "out"


@pytest.fixture
def pairs_file(write):
    return write("my pairs.csv", PAIRS.to_csv(index=False))


def read_pairs(paths, columns=()):
    (source,) = corpora.pair_sources(paths, list(columns), Reading())
    return [row.texts for row in source.rows()]


def sources_of(path):
    return corpora.pair_sources([path], [], Reading())


def retrieved(model, pairs):
    found = cosine_similarity(model.encode(pairs["text"]), model.encode(pairs["target"])).argmax(1)
    return np.mean(found == np.arange(len(pairs)))


def test_pairs_are_the_same_however_they_are_saved(write):
    named = PAIRS.set_axis(["Source", "Target"], axis=1)
    lines = {side: "\r\n".join(PAIRS[side]) for side in PAIRS}
    layouts = [
        [write("a.csv", PAIRS.to_csv(index=False))],
        [write("b.csv", "Pairs, 2 columns\n\n" + PAIRS[["en", "es"]].to_csv(sep=";", index=False))],
        [write("c.csv", named.to_csv())],
        [write("d.csv", PAIRS.to_csv(index=False, header=False))],
        [write("e.txt", "\n".join(map("\t".join, PAIRS.to_numpy())))],
        [write("quoted.tsv", PAIRS.to_csv(sep="\t", index=False, quoting=csv.QUOTE_ALL))],
        [write("spare.tsv", PAIRS.to_csv(sep="\t", index=False, lineterminator="\t\n"))],
        [write("f.jsonl", PAIRS.to_json(orient="records", lines=True))],
        [write("g.es", lines["es"]), write("g.txt", lines["en"])],
        [write("h.en", lines["en"]), write("h.es", lines["es"])],
    ]
    for paths in layouts:
        assert read_pairs(paths) == PAIRS.to_numpy().tolist(), paths
    assert (
        read_pairs([write("i.csv", PAIRS.rename_axis("id").to_csv())]) == PAIRS.to_numpy().tolist()
    )
    wide = [write("j.csv", PAIRS.assign(hu="Egy mondat.").to_csv(index=False))]
    assert read_pairs(wide, ["es", "en"]) == PAIRS.to_numpy().tolist()
    with pytest.raises(onevec.OnevecError, match=r"are es, en, hu\. .* --column es --column en"):
        read_pairs(wide)


@pytest.mark.parametrize("recipe", ["laro", "vlaro"])
def test_training_ends_with_a_score_and_a_command_that_works(command, pairs_file, tmp_path, recipe):
    code, out, messages = command(
        "train", pairs_file, "--recipe", recipe, "--steps", 60, "--output", "out"
    )
    counts = [int(n) for n in re.findall(r"\d+", re.search(r"Of \d+ rows.*", messages)[0])]
    assert counts[0] == sum(counts[1:]) == len(PAIRS) and "there is no checkpoint" in messages
    assert code == 0 and {path.name for path in tmp_path.iterdir()} == {"out", pairs_file.name}
    model = onevec.load("out")
    assert (model.architecture.latent == "gaussian") == (recipe == "vlaro")

    # The score is that of the saved model on the rows that it never saw, and it learnt the rest.
    build_corpus(sources_of(pairs_file), DEV_SPLIT, training.RULES, set(), tmp_path)
    dev, trained = (open_split(tmp_path, split).to_pandas() for split in ("dev", "train"))
    assert f"Dev retrieval accuracy: {retrieved(model, dev):.3f} among {len(dev)} pairs" in out
    untrained = SentenceModel.new(model.architecture, model.tokenizer, seed=0)
    after, before = (
        sacrebleu.corpus_chrf(m.decode(m.encode(trained["text"])), [list(trained["target"])]).score
        for m in (model, untrained)
    )
    assert after > before + 5
    change = retrieved(model, dev) - retrieved(untrained, dev)
    decoded = model.decode(model.encode(dev["text"]))
    chrf = sacrebleu.corpus_chrf(decoded, [list(dev["target"])]).score
    assert f"a change of {change:+.3f} [" in out and f"chrF {chrf:.1f} [" in out
    card = (tmp_path / "out/README.md").read_text("utf-8")
    assert all(line in card for line in out.splitlines()[:2]) and "Caution" not in out

    _, *search = shlex.split(out.splitlines()[-1])
    search[1] = PAIRS["en"][7]
    assert command(*search)[1].startswith(f"1.000\t8\t{PAIRS['en'][7]}\n")


def test_text_in_any_script(command, write):
    rng = np.random.default_rng(0)
    text = "\n".join("".join(rng.choice(list("雨雪山川नमस्तेسلام"), 6)) for _ in range(80))
    code, out, _ = command("train", write("a.txt", text), "--recipe", "bivase", *QUICKLY)
    assert code == 0 and "Dev reconstruction loss" in out
    assert len(np.unique(onevec.load("out").encode(["雨雪", "山川", "नमस्ते"]), axis=0)) == 3


@pytest.mark.parametrize("recipe", ["bivase", "vlaro"])
def test_going_on_from_a_model_keeps_its_tokens_and_stays_near(command, model, pairs_file, recipe):
    columns = ["--column", "es", "--column", "en"]
    done = command("train", pairs_file, "--recipe", recipe, "--from", "tiny", *columns, *QUICKLY)
    assert done[0] == 0 and ("decoder is new" in done[1]) == (recipe == "bivase"), done[2]
    trained = onevec.load("out")
    assert trained.tokenizer.get_vocab() == model.tokenizer.get_vocab()
    before, after = (m.encode(PAIRS["es"]) for m in (model, trained))
    assert 0 < np.linalg.norm(after - before) < 0.2 * np.linalg.norm(before)


@pytest.mark.parametrize("recipe", ["bivase", "laro", "vlaro"])
def test_a_long_training_is_cut_in_proportion_to_the_limit(
    command, pairs_file, monkeypatch, recipe
):
    def stop(*_):
        raise KeyboardInterrupt

    planned = []
    monkeypatch.setattr(training, "_say_if_resuming", stop)
    monkeypatch.setattr(training, "MIN_STEPS", 4)
    columns = ["--column", "es", "--column", "en"]
    for flops in (2e10, 4e10, 1e15, 2e15):
        monkeypatch.setitem(RECIPES, recipe, replace(RECIPES[recipe], max_flops=flops))
        messages = command("train", pairs_file, "--recipe", recipe, *columns, "--output", "out")[2]
        planned.append(int(re.search(r"Training for (\d+) steps", messages)[1]))
    assert planned[1] - 2 * planned[0] in (0, 1) and planned[1] < planned[2] == planned[3]


def test_a_stopped_training_goes_on_to_the_same_weights(command, pairs_file, monkeypatch, tmp_path):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    arguments = "train", pairs_file, "--recipe", "vlaro", "--steps", 6, "--output"
    command(*arguments, "whole")
    steps = []

    def stopping(module, arguments):
        if isinstance(module, Pretraining):
            steps.append(arguments[0].step)
            if len(steps) == 4:
                raise KeyboardInterrupt

    with torch.nn.modules.module.register_module_forward_pre_hook(stopping):
        assert command(*arguments, "resumed")[0] and not (tmp_path / "resumed").exists()
        shutil.copytree(tmp_path / ".resumed.training", tmp_path / ".other.training")
        code, _, messages = command(*arguments, "resumed")
        assert code == 0 and steps == [0, 1, 2, 3, 3, 4, 5] and "Resuming from" in messages
    assert re.search(
        "Starting anew.* has another seed", command(*arguments, "other", "--seed", 1)[2]
    )
    states = (onevec.load(name).state_dict() for name in ("whole", "resumed"))
    torch.testing.assert_close(*states, atol=0, rtol=0)


def test_another_model_is_replaced_only_when_asked(command, model, pairs_file, write):
    arguments = "train", pairs_file, "--recipe", "vlaro", "--steps", 4, "--output", "tiny"
    assert "--overwrite" in command(*arguments)[2]
    notes = write("tiny/notes.txt", "mine")
    assert "notes.txt" in command(*arguments, "--overwrite")[2]
    assert onevec.load("tiny").width == model.width
    notes.unlink()
    assert command(*arguments, "--overwrite")[0] == 0 and onevec.load("tiny").width != model.width


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.es": "uno\ndos\ntres", "a.en": "one\ntwo"}, "same number of lines"),
        ({"a.txt": "uno\ndos"}, "--recipe bivase"),
        ({"a.tsv": "es\ten\nuno\tone\ndos\ttwo\ntres\tthree"}, "at least 20"),
    ],
)
def test_unfit_text_leaves_nothing_behind(command, write, tmp_path, files, cause):
    paths = [write(name, content) for name, content in files.items()]
    code, _, message = command("train", *paths, "--recipe", "vlaro", *QUICKLY)
    assert code == 1 and cause in message
    assert set(tmp_path.iterdir()) == set(paths)


def test_notes_and_links_are_no_languages(write):
    rows = PAIRS[["en", "es"]].set_axis(["English", "Spanish"], axis=1)
    path = write("a.csv", rows.assign(url="https://a.org/?b", doc="The news").to_csv(index=False))
    assert read_pairs([path]) == PAIRS.to_numpy().tolist()


@pytest.mark.parametrize("form", ["{}.{}", "{}_{}.txt"])
def test_aligned_files_find_their_partners_and_skip_a_header(write, form):
    names = [(stem, side) for side in ("en", "es") for stem in "xy"]
    paths = [write(form.format(*name), "title\n{} in {}\n".format(*name)) for name in names]
    sources = corpora.pair_sources(paths, [], Reading(header=1))
    found = [row.texts for source in sources for row in source.rows()]
    assert found == [["x in es", "x in en"], ["y in es", "y in en"]]
    for pair in (paths[:2], [paths[2]] * 2):
        with pytest.raises(onevec.OnevecError, match="one language"):
            corpora.pair_sources(pair, [], Reading())


def test_a_model_knows_the_names_of_its_target_languages(command, write):
    rows = sample.table("training")[:40]
    tables = [write(f"{n}.csv", rows[["hu", n]].to_csv(index=False)) for n in ("en", "es")]
    messages = command("train", *tables, "--recipe", "laro", *QUICKLY)[2]
    assert "en.csv: column hu into column en, header in line 1, 40 rows." in messages
    model = onevec.load("out")
    vector = model.encode("Esik.")
    assert model.decode(vector, language="en", max_tokens=4) == model.decode(vector, max_tokens=4)
    with pytest.raises(onevec.OnevecError, match="one of: en, es"):
        model.decode(vector, language="hu")


def test_a_work_folder_of_the_users_is_left_alone(command, pairs_file, write):
    notes = write(".out.training/notes.txt", "mine")
    assert "no run of onevec" in command("train", pairs_file, "--recipe", "laro", *QUICKLY)[2]
    assert notes.read_text() == "mine"


def test_a_card_is_replaced_unless_someone_has_edited_it(command, pairs_file, tmp_path):
    arguments = "train", pairs_file, "--recipe", "laro", *QUICKLY, "--overwrite", "--seed"
    card = tmp_path / "out/README.md"
    for seed in (1, 2):
        assert command(*arguments, seed)[0] == 0 and f"Seed: {seed}" in card.read_text()
    card.write_text(edited := "My notes.\n" + card.read_text())
    assert "so it stays" in command(*arguments, 3)[2] and card.read_text() == edited


def test_a_verbatim_model_gives_sentences_back_and_counts_the_held_out_ones(
    command, write, tmp_path
):
    rng, words = np.random.default_rng(0), ["Red", "fox", "42", "él", "ran", "far", "no", "sea"]
    lines = {" ".join(rng.choice(words, rng.integers(2, 6))) for _ in range(1500)}
    path = write("text.txt", "\n".join(sorted(lines)))
    code, out, _ = command("train", path, "--recipe", "verbatim", "--steps", 160, "--output", "out")
    split = Selection((corpora.TEXT,), dev_rows=training.DEV_ROWS)
    sources = corpora.sentence_sources([path], [], Reading())
    build_corpus(sources, split, training.RULES, set(), tmp_path)
    dev, model = list(open_split(tmp_path, "dev")["text"]), onevec.load("out")
    exact = sum(a == b for a, b in zip(dev, model.decode(model.encode(dev)), strict=True))
    assert code == 0 and f"exact match: {exact} of {len(dev)} " in out and exact > 0.9 * len(dev)
    assert "onevec search" not in out and "Training helped." in out
    assert "no meaning to search by" in command("search", "fox", path, "--model", "out")[2]

    code, _, messages = command(
        "train", path, "--recipe", "bivase", "--from", "out", "--output", "b"
    )
    assert code == 1 and "only with each other" in messages
    assert (
        command(
            "train", path, "--recipe", "verbatim", "--from", "out", "--steps", 4, "--output", "c"
        )[0]
        == 0
    )
