"""Files that a plugin's options name: recorded with their checksum, and found again."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from spliceanno import cache
from spliceanno.errors import InputError

_WORTH_CACHING = 64 << 20


def file_record(path: object, option: str) -> dict[str, str]:
    if not os.path.isfile(str(path)):
        raise InputError(f"there is no file {path}, which {option} names.")
    file = Path(str(path)).absolute()
    return {"path": str(file), "sha256": _checksum(file)}


def as_stored(record: Mapping[str, str], model: Path) -> dict[str, str]:
    """With the way from the model file too, in case the two are moved together."""
    return {**record, "from_model": os.path.relpath(record["path"], model.absolute().parent)}


def find_again(
    stored: Mapping[str, str], given: object, model: Path, option: str
) -> dict[str, str]:
    """Where the user says, or else where it was, or beside the model; with the same content."""
    name = Path(stored["path"]).name
    places = [model.parent / stored["from_model"], stored["path"], model.parent / name, name]
    found = (
        [str(given)] if given else [str(place) for place in places if os.path.isfile(str(place))]
    )
    for place in found:
        if (record := file_record(place, option))["sha256"] == stored["sha256"]:
            return record
    problem = f"{found[0]} has changed since" if found else f"cannot find {name}, with which"
    raise InputError(
        f"{problem} {model.name} was trained. Pass the original with --set {option}=FILE, "
        "or train again."
    )


def _checksum(file: Path) -> str:
    def computed() -> str:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def store(folder: Path) -> None:
        (folder / "sha256").write_text(computed())

    if file.stat().st_size >= _WORTH_CACHING:
        with suppress(OSError):
            return (cache.entry("checksum", file, store).folder / "sha256").read_text()
    return computed()
