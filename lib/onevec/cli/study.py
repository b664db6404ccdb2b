"""The commands that run and publish the study. They need the `study` extra."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from onevec.errors import OnevecError

app = typer.Typer()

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


class Suite(StrEnum):
    speed = "speed"
    convergence = "convergence"
    decoding = "decoding"
    models = "models"
    corpora = "corpora"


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
    suite: Annotated[
        Suite, typer.Argument(help="All but speed and decoding take many minutes.")
    ] = Suite.speed,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    params: Annotated[
        str,
        typer.Option(
            help="A file or profile, for sizes. Default: laptop, or quick for convergence."
        ),
    ] = "",
    changes: Changes = None,
    rounds: Annotated[int, typer.Option(min=1, help="speed, decoding: more are steadier.")] = 1,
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
