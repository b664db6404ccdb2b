"""The commands for a user's files and models."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from onevec.data.tables import Reading, read_sentences, shared_reading
from onevec.errors import OnevecError

app = typer.Typer()

FILE_HELP = "Text with a sentence a line, or a table. It may be compressed."
Model = Annotated[str, typer.Option(help="A model's folder, or its name on the Hub.")]
Column = Annotated[
    str | None, typer.Option(help="A table's column, by name or number. Default: text or sentence.")
]
Encoding = Annotated[str, typer.Option(help="Such as cp1250 or utf-16.", show_default="UTF-8")]
Header = Annotated[
    int | None, typer.Option(min=0, metavar="LINE", help="A table's header, if in doubt. 0: none.")
]
Quoted = Annotated[
    bool | None, typer.Option(help="Whether quotation marks enclose cells, if in doubt.")
]
Separator = Annotated[
    str | None, typer.Option(help="Between a table's cells, if in doubt: a sign, tab or none.")
]
Sheet = Annotated[str, typer.Option(help="A workbook's sheet, if it has several.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")]
Precision = Annotated[
    str, typer.Option(help="fp32, bf16, or auto for bf16 where the hardware has it.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds the split and the weights.")]
UTF_8 = "utf-8-sig"


class Recipe(StrEnum):
    bivase = "bivase"
    laro = "laro"
    vlaro = "vlaro"
    verbatim = "verbatim"


def _queries(path: Path, column: str | None, reading: Reading) -> list[str]:
    try:
        return list(read_sentences(path, column, reading))
    except OnevecError as error:
        advice = re.sub(r"--(column|header|sheet)\b", r"--queries-\1", str(error))
        raise OnevecError(advice) from None


@app.command()
def search(
    query: Annotated[str, typer.Argument(help="A sentence. Leave it out with --queries.")],
    file: Annotated[Path | None, typer.Argument(help=FILE_HELP)] = None,
    queries: Annotated[
        Path | None, typer.Option(help="A file of queries. Each line printed starts with its row.")
    ] = None,
    queries_column: Annotated[str | None, typer.Option(help="As --column, for them.")] = None,
    queries_header: Annotated[
        int | None, typer.Option(min=0, metavar="LINE", help="If theirs is not --header.")
    ] = None,
    queries_sheet: Annotated[str, typer.Option(help="As --sheet, for them.")] = "",
    model: Model = "bundled",
    top: Annotated[int, typer.Option(min=1, help="How many sentences to print.")] = 5,
    spelling: Annotated[
        bool, typer.Option(help="Rank by shared spelling too, and not by the cosine alone.")
    ] = True,
    cache: Annotated[bool, typer.Option(help="Keep the file's vectors for the next time.")] = True,
    column: Column = None,
    encoding: Encoding = UTF_8,
    header: Header = None,
    quoted: Quoted = None,
    separator: Separator = None,
    sheet: Sheet = "",
    device: Device = "auto",
    precision: Precision = "auto",
) -> None:
    """Print the sentences of a file that match a query best: cosine, row and sentence."""
    if (file is None) == (queries is None):
        raise typer.BadParameter("Give either QUERY FILE, or --queries QUERIES FILE.")
    file = file or Path(query)
    asked, reading = [query], Reading(encoding, header, quoted, sheet, separator)
    if queries:
        reading, theirs = shared_reading([file, queries], reading)
        theirs = theirs if queries_header is None else theirs._replace(header=queries_header)
        asked = _queries(queries, queries_column, theirs._replace(member=queries_sheet))
    if not any(map(str.strip, asked)):
        raise OnevecError(f"{queries} holds no queries." if queries else "The query is empty.")
    texts = list(read_sentences(file, column, reading))
    if not any(map(str.strip, texts)):
        raise OnevecError(f"{file} holds no sentences.")
    from onevec.tools.index import search_rows

    options = {"spelling": spelling, "cache": cache, "device": device, "precision": precision}
    matches = search_rows(asked, texts, model, top, **options)
    order = ", and ranked them by vector and spelling together" if spelling else ""
    typer.echo(f"Searched {len(texts):,} rows{order}.", err=True)
    for match in matches:
        line = f"{match.cosine:.3f}\t{match.row + 1}\t{' '.join(texts[match.row].split())}"
        typer.echo(f"{match.query + 1}\t{line}" if queries else line)


@app.command()
def encode(
    file: Annotated[Path, typer.Argument(help=FILE_HELP)],
    output: Annotated[Path, typer.Option(dir_okay=False, help="The .npy file to write.")],
    model: Model = "bundled",
    unit: Annotated[bool, typer.Option("--unit", help="Scale each vector to length 1.")] = False,
    column: Column = None,
    encoding: Encoding = UTF_8,
    header: Header = None,
    quoted: Quoted = None,
    separator: Separator = None,
    sheet: Sheet = "",
    device: Device = "auto",
    precision: Precision = "fp32",
) -> None:
    """Write a vector for each row of a file. Row i of the output is row i of the input."""
    if output.suffix.lower() != ".npy":
        raise OnevecError(f"--output is {output}, and its name must end in .npy.")
    if output.exists() and file.exists() and output.samefile(file):
        raise OnevecError(f"--output is {output}, which is the input. Choose another name.")
    sentences = read_sentences(file, column, Reading(encoding, header, quoted, sheet, separator))
    from onevec.tools import encoding as tool

    encoder = tool.open_encoder(model, device, precision)
    rows, blank = tool.encode_to_file(encoder, sentences, output, unit)
    typer.echo(f"Wrote {output}, of shape ({rows}, {encoder.width}).")
    if blank:
        typer.echo(f"Blank rows, which got the empty sentence's vector: {blank:,}.")


@app.command()
def probe(
    file: Annotated[Path, typer.Argument(help="A table of sentences and their labels.")],
    model: Annotated[
        list[str] | None, typer.Option(help="A folder or Hub name.", show_default="bundled")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(help="A table to test on. Default: folds of FILE.")
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(min=1, help="1: test on a fifth. Default: 5, or 1 over 5,000 sentences."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="A folder for the scores and each row's predictions.")
    ] = None,
    column: Column = None,
    label_column: Annotated[
        str | None, typer.Option(help="Default: label, class or category.")
    ] = None,
    encoding: Encoding = UTF_8,
    header: Header = None,
    quoted: Quoted = None,
    separator: Separator = None,
    sheet: Sheet = "",
    device: Device = "auto",
    precision: Precision = "fp32",
    seed: Seed = 0,
) -> None:
    """Print how well each model's frozen vectors predict the labels, beside trivial baselines."""
    from onevec.tools import labelled, probing, report

    if output:
        report.check_output(output, [file, *filter(None, [test])])
    reading = Reading(encoding, header, quoted, sheet, separator)
    data = labelled.from_files(file, test, column, label_column, reading, folds, seed)
    found = probing.probe_labelled(data, model or ["bundled"], seed, device, precision)
    typer.echo(str(found))
    if output:
        found.save(output)
        typer.echo(f"Wrote {', '.join(report.FILES)} to {output}.", err=True)


@app.command()
def train(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Text, tables, or aligned file pairs.")
    ],
    recipe: Annotated[
        Recipe, typer.Option(help="bivase or verbatim for text; vlaro or laro for pairs.")
    ],
    output: Annotated[Path, typer.Option(help="The model's folder.")],
    start: Annotated[
        str | None, typer.Option("--from", help="A model to go on from, such as bundled.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(help="A table's column. For pairs: source, then target.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=4, help="Default: by the text's size.")] = None,
    encoding: Encoding = UTF_8,
    header: Header = None,
    quoted: Quoted = None,
    separator: Separator = None,
    sheet: Sheet = "",
    device: Device = "auto",
    seed: Seed = 0,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the model in the output folder.")
    ] = False,
) -> None:
    """Train a model on your own text or pairs. If it is stopped, the same command goes on."""
    from onevec.tools import corpora, training
    from onevec.tools.recipes import RECIPES

    find = corpora.pair_sources if RECIPES[recipe].paired else corpora.sentence_sources
    sources = find(files, column or [], Reading(encoding, header, quoted, sheet, separator))
    typer.echo(training.train(sources, recipe, output, start, steps or 0, seed, overwrite, device))
    first_try = corpora.search_command(sources[0], output)
    if recipe == Recipe.verbatim:  # whose vectors are of no use for search
        first_try = (
            f"model = onevec.load({str(output)!r}); model.decode(model.encode('A sentence.'))"
        )
    typer.echo(f"The model is in {output}. Try:\n  {first_try}")


@app.command()
def evaluate(
    models: Annotated[
        list[str] | None,
        typer.Argument(metavar="MODEL...", help="Folders or Hub names.", show_default="bundled"),
    ] = None,
    output: Annotated[Path, typer.Option(help="The CSV file to write.")] = Path("evaluation.csv"),
    pairs: Annotated[
        list[Path] | None,
        typer.Option(help="Score these pairs instead: a table or, given twice, aligned files."),
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="The code of the pairs' targets, if no header names it.")
    ] = None,
    test_sets: Annotated[
        str, typer.Option(help="public, or sample for stand-ins that need no download.")
    ] = "public",
    column: Annotated[
        list[str] | None, typer.Option(help="Of the pairs: the source, then the target.")
    ] = None,
    encoding: Encoding = UTF_8,
    header: Header = None,
    quoted: Quoted = None,
    separator: Separator = None,
    sheet: Sheet = "",
    device: Device = "auto",
    precision: Precision = "fp32",
) -> None:
    """Give models the study's tests, and print their scores beside the published ones."""
    from onevec.tools import corpora, evaluating, evaluation_report

    evaluation_report.check_output(output, pairs or [])
    own: dict[str, Any] = {}
    if pairs:
        reading = Reading(encoding, header, quoted, sheet, separator)
        own = evaluating.read_pairs(corpora.pair_sources(pairs, column or [], reading))
        own["language"] = language or own["language"]
    found = evaluating.evaluate(
        models or ["bundled"], test_sets=test_sets, device=device, precision=precision, **own
    )
    typer.echo(str(found))
    found.save(output)
    typer.echo(f"Wrote {output}.", err=True)
