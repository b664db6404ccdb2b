"""The command line. Each command imports what it needs, so that `--help` is instant."""

import io
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from onevec import collector
from onevec.cli import own_files, study
from onevec.errors import OnevecError
from onevec.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.add_typer(own_files.app)
app.add_typer(study.app)
_OF_THE_STUDY = [each.callback.__name__ for each in study.app.registered_commands if each.callback]


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"onevec {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """A reproducible study of models that squeeze a sentence into one vector."""


def _fail(message: object) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    sys.exit(1)


def main() -> None:
    collector.relax()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a sentence's script
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *place, **more: f"Warning: {message}\n"
    try:
        app(prog_name="onevec")
    except (OnevecError, OSError) as error:
        _fail(error)
    except ModuleNotFoundError as error:
        if sys.argv[1] not in _OF_THE_STUDY:
            raise
        _fail(f'{error}. This command needs the study\'s packages: pip install "onevec[study]"')
