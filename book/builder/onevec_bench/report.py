"""Running one benchmark, and saying where it ran."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from onevec.study import params, run
from onevec.study.provenance import provenance
from onevec_bench.convergence import measure_convergence
from onevec_bench.decoding import measure_decoding
from onevec_bench.encoding import measure_encoding
from onevec_bench.size import measure_corpora, measure_models
from onevec_bench.training import measure_training


def benchmark(
    resolved: dict[str, Any],
    suite: str,
    rounds: int,
    peer: str,
    models: list[str],
    sentences: list[int],
) -> dict[str, Any]:
    changes = params.departures(resolved)
    resolved = dict(resolved)
    with TemporaryDirectory() as scratch:
        if suite != "convergence":  # which alone has results to keep
            resolved["output_dir"] = str(Path(scratch, "run"))
        values, runtime = params.values_of(resolved), run.open_run(resolved)
        device = runtime.torch_device()
        report = provenance(device) | {
            "precision": runtime.chosen_precision(),
            "profile": values["profile"],
            "changes": changes,
        }
        if suite == "convergence":
            return report | measure_convergence(values, runtime)
        if suite == "decoding":
            return report | measure_decoding(device, rounds, values["evaluation_data"])
        if suite == "models":
            return report | measure_models(resolved, models)
        if suite == "corpora":
            return report | measure_corpora(resolved, sentences)
        report |= measure_training(values, runtime, rounds, Path(scratch))
    return report | measure_encoding(device, rounds, peer)


def as_text(report: dict[str, Any]) -> str:
    lines = []
    for name, value in report.items():
        if isinstance(value, list):
            lines += [f"\n{as_text(row)}" for row in value if name != "curves"]
        elif name == "train_time_shares":
            lines += [
                f"{'share of a step: ' + part:<38}{share:.2f}" for part, share in value.items()
            ]
        elif name not in ("versions", "time_shares") and value not in ("", {}):
            shown = f"{value:,.2f}" if isinstance(value, float) else value
            lines.append(f"{name.replace('_', ' '):<38}{shown}")
    return "\n".join(lines)
