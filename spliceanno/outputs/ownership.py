"""Which files of a folder an earlier run wrote. Only those may be replaced.

The record is a file of its own: workflow managers delete `summary.json` before they run again.
"""

import json
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from isal import isal_zlib

from spliceanno.atomic import writing

SUMMARY = "summary.json"
RECORD = ".spliceanno.json"


def checksum(path: Path) -> str:
    status = path.stat()
    return _checksum(path, status.st_ino, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=64)
def _checksum(path: Path, inode: int, size: int, changed: int) -> str:
    crc = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 18):
            crc = isal_zlib.crc32(block, crc)
    return f"{size}-{crc:08x}"


def our_files(folder: Path) -> set[str]:
    """Those that are still as a run left them."""
    if recorded := _read(folder / RECORD):
        names = {name for name in recorded["files"] if _is_file_in(folder, name)}
        return {name for name in names if checksum(folder / name) in recorded["checksums"]}
    # A copy of the folder may lack its hidden files.
    if summary := _read(folder / SUMMARY):
        return {name for name in [*summary["files"], SUMMARY] if _is_file_in(folder, name)}
    return set()


def is_foreign_record(folder: Path) -> bool:
    return (folder / RECORD).exists() and not _read(folder / RECORD)


def record(folder: Path, files: Iterable[tuple[str, str]]) -> None:
    """Claim these files, each given by its name and checksum."""
    names, checksums = (sorted(set(column)) for column in zip(*files, strict=True))
    claim = {"spliceanno": "the files that a later run may replace", "files": names}
    with writing(folder / RECORD) as file:
        file.write(json.dumps(claim | {"checksums": checksums}).encode())


def _read(path: Path) -> dict[str, list[str]] | None:
    try:
        content = json.loads(path.read_bytes())
        if "spliceanno" in content:
            return {"files": list(content["files"]), "checksums": content.get("checksums", [])}
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        pass
    return None


def _is_file_in(folder: Path, name: object) -> bool:
    return isinstance(name, str) and name == Path(name).name and (folder / name).is_file()
