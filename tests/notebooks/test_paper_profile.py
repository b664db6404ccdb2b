"""`params/paper.yaml` with its comments taken out, on small files of the real formats."""

import gzip
import json
import re

import datasets
import pytest
import tiny
from chapters import SMALL

from onevec.data import sample, sources
from onevec.study import chapter, params, project
from onevec.study.chapter import result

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
    return lambda **changes: chapter.open_run(params.resolve(given | small | changes))


def test_its_files_are_read_and_its_models_train(paper):
    paper()
    report = result("sentences")["report"].groupby("origin")["train"].sum()
    assert set(report.index) == {"opus-100", "CCMatrix.en-hu.en", "Hunglish.en", "en-hu.txt.gz"}
    assert report.min() > 250
    for name in ("bivase", "laro", "vlaro"):
        assert result(name).result["epochs"] > 0

    tweets = next(t for t in result("tasks") if (t.name, t.language) == ("sentiment", "hu"))
    assert tweets.rows()["label"].value_counts().to_dict() == {"0": 144, "1": 144}
    assert result("head_search").for_task(tweets).standard.batch_size == 32
    assert result("head_search").for_task(result("tasks")[0]).standard.batch_size == 64
    (probed,) = result("frozen")(result("bivase"), [tweets])
    assert probed["scores"]["n"].max() == 58


def test_bivase_reads_no_more_of_its_corpus_than_the_paper_did(paper):
    paper(bivase_batch_tokens=100)
    assert sum(result(f"phase_{n}")["epochs"] for n in (1, 2, 3, 4)) == pytest.approx(0.3, abs=0.01)
