"""Running one benchmark, and saying where it ran."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from onevec.bench.convergence import measure_convergence
from onevec.bench.encoding import measure_encoding
from onevec.bench.size import measure_corpora, measure_models
from onevec.bench.training import measure_training
from onevec.study.params import departures
from onevec.study.provenance import provenance
from onevec.study.store import Study


def benchmark(
    study: Study, suite: str, rounds: int, peer: str, models: list[str], sentences: list[int]
) -> dict[str, Any]:
    params, runtime = study.params, study.runtime
    device = runtime.torch_device()
    report = provenance(device) | {
        "precision": runtime.chosen_precision(),
        "profile": params.profile,
        "changes": departures(params),
    }
    if suite == "convergence":
        return report | measure_convergence(study)
    if suite == "models":
        return report | measure_models(params, models)
    if suite == "corpora":
        return report | measure_corpora(params, sentences)
    with TemporaryDirectory() as scratch:
        report |= measure_training(params, runtime, rounds, Path(scratch))
        return report | measure_encoding(params, device, rounds, Path(scratch), peer)


def as_text(report: dict[str, Any]) -> str:
    lines = []
    for name, value in report.items():
        if isinstance(value, list):
            lines += [f"\n{as_text(row)}" for row in value if name != "curves"]
        elif name != "versions" and value not in ("", {}):
            shown = f"{value:,.2f}" if isinstance(value, float) else value
            lines.append(f"{name.replace('_', ' '):<38}{shown}")
    return "\n".join(lines)
