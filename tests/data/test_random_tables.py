"""Whatever program wrote a table, it is read exactly or refused. It is never shifted or cut."""

import csv
import random
from collections import Counter

import openpyxl
import pandas as pd
import pytest

from onevec import OnevecError
from onevec.data import sample
from onevec.data.tables import Reading, Table, read_sentences

PLAIN = list(sample.table("training").to_numpy().flat)
AWKWARD = [
    "Sadly, the train was late.",
    "1,000 people came.",
    "Wait; then go.",
    "Either | or.",
    '"We go on, she said.',
    'That is all."',
    '"Quoted whole."',
    'He said "no", twice.',
    "One line,\nand another.",
    "A tab\there.",
    "=1+1 is two.",
]
NAMES = ["text", "Sentence", "comment", "Your answer", "English text", "Q1", "vélemény", "2024"]
OTHERS = {
    "id": lambda rng, n: str(n + 1),
    "label": lambda rng, n: rng.choice(["good", "bad"]),
    "Star rating": lambda rng, n: str(rng.randint(1, 5)),
    "note": lambda rng, n: rng.choice(["", "Seen twice.", "Fine, thanks."]),
    "url": lambda rng, n: f"https://example.org/p?n={n}",
}


def random_file(rng, folder):
    """Its path, its sentences, their column, and the flags that describe it."""
    pool = AWKWARD * rng.choice([0, 30, 300]) + PLAIN
    texts, name = rng.choices(pool, k=rng.randint(3, 12)), rng.choice(NAMES)
    columns = [(name, texts)]
    for other in rng.sample(list(OTHERS), rng.randint(0, 3)):
        columns.append((other, [OTHERS[other](rng, n) for n in range(len(texts))]))
    rng.shuffle(columns)
    frame, header = pd.DataFrame(dict(columns)), rng.random() < 0.7
    place, rows = list(frame).index(name) + 1, [[*frame]] * header + frame.to_numpy().tolist()
    writer, separator = rng.choice(["pandas", "csv", "openpyxl"]), rng.choice(",;|\t")
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    if writer == "openpyxl":
        book, top, left = openpyxl.Workbook(), rng.randint(0, 2), rng.randint(0, 2)
        for r, row in enumerate(rows, top + 1):
            for c, value in enumerate(row, left + 1):
                book.active.cell(r, c, value).data_type = "s"
        book.save(path := folder / "a.xlsx")
        return (
            path,
            [""] * top * (not header) + texts,
            place + left,
            Reading(header=(top + 1) * header),
        )
    path = folder / ("a.tsv" if separator == "\t" else "a.csv")
    if writer == "pandas":
        index = rng.random() < 0.5
        frame.to_csv(path, sep=separator, header=header, index=index, quoting=quoting)
        place += index
    else:
        with path.open("w", newline="", encoding=rng.choice(["utf-8", "utf-8-sig"])) as file:
            csv.writer(file, delimiter=separator, quoting=quoting).writerows(rows)
    return path, texts, place, Reading(header=int(header), quoted=True, separator=separator)


def outcome(path, column, reading, expected):
    try:
        found = list(read_sentences(path, column, reading))
    except OnevecError as error:
        assert "--" in str(error), "a refusal names a flag"
        return "refused"
    assert found == expected, path.read_bytes()
    return "exact"


@pytest.mark.parametrize("seed", range(4))
def test_a_random_table_is_read_exactly_or_refused(tmp_path, seed):
    rng, counts = random.Random(seed), Counter()
    for _ in range(150):
        path, texts, place, told = random_file(rng, tmp_path)
        assert outcome(path, str(place), told, texts) == "exact"
        counts[outcome(path, str(place), Reading(), texts)] += 1
        counts[outcome(path, None, Reading(), texts)] += 1
        if told.header and (name := Table(path, told).label(place - 1)) != "2024":
            assert outcome(path, name, Reading(), texts) == "exact" or path.suffix == ".tsv"
    assert counts["exact"] > counts["refused"] > 0
