"""Unit vectors on disk: a file for each chunk, named by the content of its texts and its model.

A chunk at a time, so that a stopped run goes on, and added lines cost only the last chunks.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pooch
from huggingface_hub import try_to_load_from_cache

from onevec.errors import ForeignModel
from onevec.files import replacing, stamp
from onevec.hashing import content_of
from onevec.models.hub import REVISIONS
from onevec.models.location import find_folder, local_path
from onevec.tools.encoding import encode_chunk, open_encoder
from onevec.tools.notices import Notices
from onevec.version import __version__

FORMAT_VERSION = 3  # it is part of each entry's name, so older ones are never read
MAX_BYTES = 2 * 10**9
_OWN_NAME = re.compile(r"\.?[0-9a-f]{64}\.vectors(\..*\.partial)?")


def cache_folder() -> Path:
    chosen = os.environ.get("ONEVEC_CACHE")
    return Path(chosen).expanduser() if chosen else pooch.os_cache("onevec") / "vectors"


def _model_content(name: str | Path) -> str | None:
    """Of a model that has been opened, and so is on this machine. None if it cannot be read."""
    with suppress(OSError):
        try:
            return content_of(find_folder(name))
        except ForeignModel:  # on the Hub
            config = try_to_load_from_cache(
                str(name), "config.json", revision=REVISIONS.get(str(name))
            )
            return content_of(Path(config).parent) if isinstance(config, str) else None
    return None


class VectorCache:
    """Whatever goes wrong with it, the texts are encoded as if it were not there."""

    def __init__(self, name: str | Path, device: str, precision: str) -> None:
        """It opens the model itself, so that a save meanwhile cannot give it another's key."""
        before = stamp(local_path(name))
        self.model, content = open_encoder(name, device, precision), _model_content(name)
        self.content = content if stamp(local_path(name)) == before else None
        self.folder, self.versions = cache_folder(), [FORMAT_VERSION, __version__, self.model.bf16]

    def encode(self, chunk: list[str]) -> tuple[np.ndarray, Notices]:
        if self.content is None:
            return encode_chunk(self.model, chunk, unit=True)
        key = hashlib.sha256(json.dumps([self.versions, self.content, chunk]).encode())
        path = self.folder / f"{key.hexdigest()}.vectors"
        with suppress(Exception):  # zipfile and numpy raise many kinds for a damaged file
            return _read(path, len(chunk))
        vectors, notices = encode_chunk(self.model, chunk, unit=True)
        with suppress(OSError):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)  # vectors give their text away
            with replacing(path) as scratch, scratch.open("wb") as file:
                np.savez(file, vectors=vectors, notices=json.dumps(vars(notices)))
        return vectors, notices

    def trim(self) -> None:
        """Delete what was used longest ago, down to `MAX_BYTES`."""
        with suppress(OSError):
            own = [(p.stat(), p) for p in self.folder.iterdir() if _OWN_NAME.fullmatch(p.name)]
            size = 0
            for status, path in sorted(own, key=lambda file: -file[0].st_mtime_ns):
                size += status.st_size
                if size > MAX_BYTES:
                    path.unlink(missing_ok=True)


def _read(path: Path, rows: int) -> tuple[np.ndarray, Notices]:
    with path.open("rb") as file, np.load(file) as stored:
        if stored.zip.testzip() or len(vectors := stored["vectors"]) != rows:
            raise ValueError("damaged")
        notices = Notices(**json.loads(stored["notices"].item()))
    with suppress(OSError):
        os.utime(path)
    return vectors, notices
