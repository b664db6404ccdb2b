"""A model as boxes and arrows, drawn from its architecture."""

from onevec.models.architecture import Architecture
from onevec.study import style
from onevec.study.plots.grid import panels


def architecture(a: Architecture, model: str, ranking: bool = False) -> None:
    _, (axis,) = panels(height=2.9)
    axis.set(xlim=(-0.6, 3.6), ylim=(-0.45, 2.0))
    axis.axis("off")
    gaussian, recurrent = a.latent == "gaussian", a.decoder.startswith("gru")
    decoder = "GRU decoder\n2 layers" if recurrent else "Transformer\ndecoder"
    boxes: dict[str, tuple[float, float, str]] = {
        "input": (0, 1, "sentence x"),
        "encoder": (
            1,
            1,
            f"Transformer encoder\n{a.start.split('/')[-1] or f'{a.layers} × {a.width}'}",
        ),
        "pooling": (2, 1, "first token" if a.pooling == "first" else f"{a.pooling} pooling"),
        "latent": (3, 1, "μ and log σ²" if gaussian else "the vector"),
        "z": (3, 0, "z = μ + σ · ε" if gaussian else "z"),
        "decoder": (2, 0, decoder),
        "output": (1, 0, "x again" if recurrent else f"x in {' or '.join(a.target_languages)}"),
    }
    arrows = list(zip(boxes, list(boxes)[1:], strict=False))
    if gaussian:
        boxes["kl"] = (3, 1.8, "KL from N(0, I)")
        arrows.append(("latent", "kl"))
    if ranking:
        boxes["ranking"] = (1.7, 1.8, "rank μ of the translation first")
        arrows.append(("latent", "ranking"))
    drawn = {}
    for name, (x, y, label) in boxes.items():
        learnt = name in ("encoder", "latent", "decoder")
        look = {
            "boxstyle": "round,pad=0.5",
            "fc": (style.colour(model), 0.25 * learnt),
            "ec": "0.3",
        }
        drawn[name] = axis.text(x, y, label, ha="center", va="center", bbox=look, size=9)
    for tail, head in arrows:
        ends = {"patchA": drawn[tail].get_bbox_patch(), "patchB": drawn[head].get_bbox_patch()}
        axis.annotate(
            "",
            boxes[head][:2],
            boxes[tail][:2],
            arrowprops={"arrowstyle": "->", "color": "0.2", **ends},
            zorder=5,
        )
