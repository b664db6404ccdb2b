"""`params/paper.yaml` with its comments taken out, on small files of the real formats."""

import gzip
import json
import re

import datasets
import pytest
import tiny
from chapters import SMALL

from onevec.data import sample, sources
from onevec.steps.classifiers import frozen
from onevec.study import params, project, run

ROWS = sample.table("training")
LABELLED = sample.table("labelled")


@pytest.fixture
def paper(write, tmp_path, monkeypatch, tokenizer):
    def pairs(part):
        return ROWS[part::4][["en", "hu"]].to_numpy()

    for name, part in {"CCMatrix.en-hu": 0, "Hunglish": 1}.items():
        for language, side in zip(("en", "hu"), pairs(part).T, strict=True):
            write(f"{name}.{language}", "\n".join(side) + "\n")
    write("en-hu.txt.gz", gzip.compress("".join(f'"{a}\t{b}\n' for a, b in pairs(2)).encode()))
    write("opus/README.md", "---\nconfigs:\n- config_name: en-hu\n  data_files: a.jsonl\n---\n")
    write(
        "opus/a.jsonl",
        "\n".join(json.dumps({"translation": {"en": a, "hu": b}}) for a, b in pairs(3)),
    )
    for name, labels in {"past_present.txt": ["PAST", "PRES"], "odd_man_out.txt": "OC"}.items():
        rows = enumerate(LABELLED["en"])
        write(
            name, "".join(f"{('tr', 'va', 'te')[n % 3]}\t{labels[n % 2]}\t{s}\n" for n, s in rows)
        )
    write(
        "tweets.csv",
        LABELLED[["hu"]].assign(label=LABELLED.index % 5 + 1).to_csv(header=["text", "label"]),
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sources, "OPUS_100", str(tmp_path / "opus"))
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    tiny.model(tokenizer, max_tokens=300).save(tmp_path / "start")

    text = (project.PARAMS / "paper.yaml").read_text("utf-8")
    given = params.read_params(write("a.yaml", re.sub(r"# (- \{|task_files:)", r"\1", text)))
    small = {name: value for name, value in SMALL.items() if name != "bivase_steps"}
    for model in ("bivase", "vlaro"):
        small |= {f"{model}_layers": 1, f"{model}_heads": 2, f"{model}_feed_forward": 16}
    small |= {"vocabulary": 400, "pair_vocabulary": 400, "vlaro_decoder_layers": 1}
    small |= {"evaluation_data": "sample", "pair_languages": "hu", "laro_start": "start"}
    small |= {"laro_batch_tokens": 500, "vlaro_batch_tokens": 500, "frozen_trials": 1}
    return lambda **changes: params.resolve(given | small | changes)


def test_its_files_are_read_and_its_models_train(paper, train_bivase, excerpt):
    bivase = train_bivase(resolved := paper(variants={}))[4].model()  # a variant needs the Hub
    report = run.load("sentences").corpus["report"].groupby("origin")["train"].sum()
    assert set(report.index) == {"opus-100", "CCMatrix.en-hu.en", "Hunglish.en", "en-hu.txt.gz"}
    assert report.min() > 250
    laro = excerpt(resolved, "09_laro", 'run.save("laros"').laro
    vlaro = excerpt(resolved, "10_vlaro", 'run.save("vlaro"').vlaro
    for model in (bivase, laro, vlaro):
        assert model.result["epochs"] > 0

    tasks = excerpt(resolved, "08_tasks", 'run.save("tasks"').tasks
    head_search = excerpt(resolved, "13_search", 'run.save("searches"').protocols.head
    tweets = next(t for t in tasks if (t.name, t.language) == ("sentiment", "hu"))
    assert tweets.rows()["label"].value_counts().to_dict() == {"0": 144, "1": 144}
    assert head_search.for_task(tweets).standard.batch_size == 32
    assert head_search.for_task(tasks[0]).standard.batch_size == 64
    (probed,) = frozen(bivase, [tweets])
    assert probed["scores"]["n"].max() == 58


def test_bivase_reads_no_more_of_its_corpus_than_the_paper_did(paper, train_bivase):
    phases = train_bivase(paper(bivase_batch_tokens=100)).values()
    assert sum(each.trained["epochs"] for each in phases) == pytest.approx(0.3, abs=0.01)
