"""From a model's name to its folder on this machine."""

import re
from pathlib import Path

from onevec.errors import CannotLoad, ForeignModel
from onevec.files import recover

BUNDLED = Path(__file__).parents[1] / "pretrained"
VERBATIM = Path(__file__).parents[1] / "verbatim"
DESCRIPTION = "onevec.json"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def local_path(model: str | Path) -> Path:
    if model == "verbatim" and not Path(model, DESCRIPTION).exists():  # else the user's own
        return VERBATIM
    return BUNDLED if model == "bundled" else Path(model).expanduser()


def find_folder(model: str | Path) -> Path:
    """`bundled`, `verbatim`, a folder, or else a name on the Hub, which is downloaded once."""
    path = local_path(model)
    recover(path.resolve())
    if path.exists():
        return path
    # In runs/vlaro, where runs is a folder, the second part is misspelt and no Hub name.
    if isinstance(model, Path) or not _HUB_NAME.fullmatch(model) or path.parent.is_dir():
        raise CannotLoad(f"There is no model folder {model}.")
    return _download(model)


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        # A small file first, so that another library's large model is not fetched in vain.
        described = snapshot_download(name, allow_patterns=[DESCRIPTION, "config.json"])
        if not Path(described, DESCRIPTION).is_file():
            raise ForeignModel(f"{name} is not a onevec model: it has no {DESCRIPTION}.")
        return Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors"]))
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise CannotLoad(f"{name} is no folder, and the Hub did not give it: {cause}") from error
