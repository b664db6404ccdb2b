"""The command line. Each command imports what it needs, so that `--help` is instant."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from onevec.errors import OnevecError, nearest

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
    Path | None, typer.Option(help="The run's folder. Default: runs/ and the name of PARAMS.")
]


class Suite(StrEnum):
    speed = "speed"
    convergence = "convergence"
    models = "models"
    corpora = "corpora"


def _given(params: str, changes: list[str] | None, output: Path | None) -> dict[str, Any]:
    from onevec.study.params import parse_yaml, read_params

    given = {"output_dir": f"runs/{Path(params).stem}"} | read_params(params)
    for change in changes or []:
        name, equals, value = change.partition("=")
        if not equals:
            raise OnevecError(f"Write a change as NAME=VALUE, and not as {change!r}.")
        given[name.strip()] = parse_yaml(value, change) if value else ""
    return given | ({"output_dir": str(output)} if output else {})


def _study(given: dict[str, Any]) -> Any:
    from onevec.study.params import load_params

    params = load_params(given)
    from onevec.study.store import Study  # after the check, since torch takes seconds to load

    return Study(params)


@app.command()
def run(
    params: ParamsName,
    only: Annotated[
        str | None, typer.Option(metavar="CHAPTER", help="Execute one chapter, and build no book.")
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Delete the folder's stored steps first.")
    ] = False,
    output: OutputFolder = None,
    changes: Changes = None,
) -> None:
    """Execute the notebooks, and build that run's book."""
    given = _given(params, changes, output)
    _study(given)
    from onevec.study import runner

    typer.echo(f"{'The notebook' if only else 'The book'} is at {runner.run(given, only, fresh)}")


@app.command()
def pretrain(
    params: ParamsName,
    model: Annotated[
        list[str] | None, typer.Option(help="Default: all three, and the variants.")
    ] = None,
    output: OutputFolder = None,
    changes: Changes = None,
) -> None:
    """Train the study's models without the notebooks, as under torchrun or accelerate launch."""
    study = _study(_given(params, changes, output))
    from onevec.study.steps import training

    known = ["bivase", "laro", "vlaro", *study.params.variants]
    for name in set(model or []) - set(known):
        raise OnevecError(f"No model is named {name!r}. Did you mean {nearest(name, known)!r}?")
    for name in model or known:
        trained = training.bivase(study) if name == "bivase" else training.translator(study, name)
        if study.runtime.accelerator().is_main_process:
            typer.echo(f"{name} is at {trained.files / 'model'}")
    study.runtime.accelerator().end_training()


@app.command()
def publish(
    folder: Annotated[Path, typer.Argument(help="A finished run, such as runs/quick.")],
) -> None:
    """Make a run the published one: copy its small results into book/results."""
    from onevec.study import project, runner

    typer.echo(f"Published {runner.publish(folder)} steps to {project.RESULTS}")


@app.command()
def book() -> None:
    """Build the published book into book/_build/html. It needs no data and computes nothing."""
    from onevec.study import runner

    typer.echo(f"The book is at {runner.published_book()}")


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
    study = _study(_given(params, changes, None))
    from onevec.bench.report import as_text, benchmark

    report = benchmark(study, suite, rounds, peer, model or [], sentences or [10**6, 10**7])
    typer.echo(json.dumps(report, indent=1) if as_json else as_text(report))


def main() -> None:
    try:
        app(prog_name="onevec")
    except OnevecError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
