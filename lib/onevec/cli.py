"""The command line. Each command imports what it needs, so that `--help` is instant."""

import io
import json
import re
import sys
import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from onevec.data.tables import Reading, read_sentences, shared_reading
from onevec.errors import OnevecError

app = typer.Typer(
    help="A reproducible study of models that squeeze a sentence into one vector.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

ParamsName = Annotated[
    str, typer.Argument(metavar="PARAMS", help="A params file, or a profile's name.")
]
Changes = Annotated[
    list[str] | None, typer.Option("--set", "-p", metavar="NAME=VALUE", help="Change a parameter.")
]
OutputFolder = Annotated[
    Path | None,
    typer.Option(help="The run's folder. Default: runs/, the name of PARAMS, and any changes."),
]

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
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds the split and the weights.")]
UTF_8 = "utf-8-sig"


class Suite(StrEnum):
    speed = "speed"
    convergence = "convergence"
    models = "models"
    corpora = "corpora"


class Recipe(StrEnum):
    bivase = "bivase"
    laro = "laro"
    vlaro = "vlaro"
    verbatim = "verbatim"


def _resolved(params: str, changes: list[str] | None, output: Path | None) -> dict[str, Any]:
    from onevec.study.params import PROFILES, departures, parse_yaml, read_params, resolve, run_name

    given, settings = dict[str, Any](), read_params(params)
    for change in changes or []:
        name, equals, value = change.partition("=")
        if not equals:
            raise OnevecError(f"Write a change as NAME=VALUE, and not as {change!r}.")
        given[name.strip()] = parse_yaml(value, change) if value else ""
    if params not in PROFILES:  # a file names its run, as a profile does
        changed = {
            n: v
            for n, v in departures(resolve({"settings": settings} | given)).items()
            if n in given
        }
        settings = {"output_dir": f"runs/{run_name(Path(params).stem, changed)}"} | settings
    elif "profile" in given:  # whose settings then replace these
        settings = {}
    return resolve({"settings": settings} | given | ({"output_dir": str(output)} if output else {}))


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

    matches = search_rows(asked, texts, model, top, spelling=spelling, cache=cache, device=device)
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
) -> None:
    """Write a vector for each row of a file. Row i of the output is row i of the input."""
    if output.suffix.lower() != ".npy":
        raise OnevecError(f"--output is {output}, and its name must end in .npy.")
    if output.exists() and file.exists() and output.samefile(file):
        raise OnevecError(f"--output is {output}, which is the input. Choose another name.")
    sentences = read_sentences(file, column, Reading(encoding, header, quoted, sheet, separator))
    from onevec.tools import encoding as tool

    encoder = tool.open_encoder(model, device)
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
    seed: Seed = 0,
) -> None:
    """Print how well each model's frozen vectors predict the labels, beside trivial baselines."""
    from onevec.tools import labelled, probing, report

    if output:
        report.check_output(output, [file, *filter(None, [test])])
    reading = Reading(encoding, header, quoted, sheet, separator)
    data = labelled.from_files(file, test, column, label_column, reading, folds, seed)
    found = probing.probe_labelled(data, model or ["bundled"], seed, device)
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

    chosen = RECIPES[recipe]
    find = corpora.pair_sources if chosen.paired else corpora.sentence_sources
    sources = find(files, column or [], Reading(encoding, header, quoted, sheet, separator))
    typer.echo(training.train(sources, chosen, output, start, steps or 0, seed, overwrite, device))
    first_try = corpora.search_command(sources[0], output)
    if recipe == Recipe.verbatim:  # whose vectors are of no use for search
        first_try = (
            f"model = onevec.load({str(output)!r}); model.decode(model.encode('A sentence.'))"
        )
    typer.echo(f"The model is in {output}. Try:\n  {first_try}")


@app.command()
def run(
    params: ParamsName,
    only: Annotated[
        str | None, typer.Option(metavar="CHAPTER", help="Execute one chapter, and build no book.")
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Delete the folder's stored results first.")
    ] = False,
    output: OutputFolder = None,
    changes: Changes = None,
) -> None:
    """Execute the notebooks, and build that run's book."""
    resolved = _resolved(params, changes, output)
    from onevec_book.book import run_study

    typer.echo(f"{'The notebook' if only else 'The book'} is at {run_study(resolved, only, fresh)}")


@app.command()
def pretrain(
    params: ParamsName,
    model: Annotated[
        list[str] | None, typer.Option(help="Default: every model, and the variants.")
    ] = None,
    probe: Annotated[bool, typer.Option("--probe", help="Also probe BiVaSE on the tasks.")] = False,
    output: OutputFolder = None,
    changes: Changes = None,
) -> None:
    """Execute the training chapters with no kernel, alone or under torchrun."""
    resolved = _resolved(params, changes, output)
    from onevec_book.pretraining import pretrain

    for name, folder in pretrain(resolved, model or [], probe).items():
        typer.echo(f"{name} is at {folder}")


@app.command()
def prepare(
    params: ParamsName,
    output: Annotated[Path, typer.Option(help="A new folder, for the parameter `prepared`.")],
    changes: Changes = None,
) -> None:
    """Write BiVaSE's tokens and the tasks, for a machine that has no network or data."""
    resolved = _resolved(params, changes, None)
    from onevec_book.pretraining import prepare

    prepare(resolved, output)
    typer.echo(f"Wrote {output}. Give it to `onevec pretrain` as -p prepared={output}.")


@app.command()
def compare(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="The runs' folders.")],
    output: Annotated[Path, typer.Option(help="For the scores and the curves.")] = Path(
        "runs/comparison"
    ),
) -> None:
    """Print how runs differ in their parameters and scores, and draw their curves together."""
    from onevec_book.comparison import compare

    found = compare(*runs)
    found.save(output)
    typer.echo(f"{found}\nWrote tables/scores.csv and figures/curves.png to {output}.")


@app.command()
def stamp() -> None:
    """Say that the edits to the notebooks' cells change no result of the published run."""
    from onevec.study import project, record, stamps

    record.published_record()
    typer.echo(f"Stamped: {', '.join(stamps.stamp(project.RESULTS)) or 'nothing had changed'}.")


@app.command()
def publish(
    folder: Annotated[Path, typer.Argument(help="A finished run, such as runs/laptop.")],
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="Only keep its finished results, to go on from.")
    ] = False,
) -> None:
    """Make a run the published one: copy its small results into book/results."""
    from onevec.study import project
    from onevec_book import publishing

    if not project.IN_CHECKOUT:
        raise OnevecError("Publishing changes book/results, and so needs a checkout of onevec.")
    count = (publishing.publish_unfinished if unfinished else publishing.publish)(folder)
    typer.echo(f"Published {count} results to {project.RESULTS}")


@app.command()
def book() -> None:
    """Build the published book into book/_build/html. It needs no data and computes nothing."""
    from onevec_book.book import published_book

    typer.echo(f"The book is at {published_book()}")


@app.command()
def bench(
    suite: Annotated[Suite, typer.Argument(help="All but speed take many minutes.")] = Suite.speed,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    params: Annotated[
        str,
        typer.Option(
            help="A file or profile, for sizes. Default: laptop, or quick for convergence."
        ),
    ] = "",
    changes: Changes = None,
    rounds: Annotated[int, typer.Option(min=1, help="speed: more rounds, steadier ratios.")] = 1,
    peer: Annotated[
        str, typer.Option(help="speed: a sentence-transformers model to compare with.")
    ] = "",
    model: Annotated[list[str] | None, typer.Option(help="models: which. Default: all.")] = None,
    sentences: Annotated[
        list[int] | None, typer.Option(min=100, help="corpora: sizes. Default: 1M and 10M.")
    ] = None,
) -> None:
    """Measure speed as ratios, with both sides interleaved in one run."""
    params = params or ("quick" if suite == Suite.convergence else "laptop")
    resolved = _resolved(params, changes, None)
    from onevec_bench.report import as_text, benchmark

    report = benchmark(resolved, suite, rounds, peer, model or [], sentences or [10**6, 10**7])
    typer.echo(json.dumps(report, indent=1) if as_json else as_text(report))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a sentence's script
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *place, **more: f"Warning: {message}\n"
    try:
        app(prog_name="onevec")
    except (OnevecError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
