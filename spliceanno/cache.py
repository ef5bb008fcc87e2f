"""Files derived from a user's file: made once, never stale, and kept while any run uses them."""

import fcntl
import hashlib
import json
import os
import shutil
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from spliceanno.errors import UsageError

DEFAULT_GIGABYTES = 20
_CONTENTS = "contents.json"
_HASH = "[0-9a-f]" * 16


def cache_folder() -> Path:
    if folder := os.environ.get("SPLICEANNO_CACHE"):
        return Path(folder).absolute()
    home = os.path.expanduser("~")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path(home, ".cache")) / "spliceanno"


class Entry:
    """A folder in the cache, which no run removes while this object lives."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        descriptor = os.open(folder / _CONTENTS, os.O_RDONLY)
        weakref.finalize(self, os.close, descriptor)
        with suppress(OSError):  # where nothing can be locked, nothing is removed either
            fcntl.flock(descriptor, fcntl.LOCK_SH)


def entry(kind: str, source: Path, derive: Callable[[Path], None], recipe: str = "") -> Entry:
    """The folder that `derive` filled for this state of `source`, and for this recipe."""
    from filelock import FileLock

    status = source.stat()
    # Any change to the content moves ctime, which no program can set back.
    state = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    family = f"{kind}-{_hashed(source.resolve(), recipe)}"
    folder = cache_folder() / f"{family}-{_hashed(state)}"
    if found := _if_whole(folder):
        return found
    cache_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    with FileLock(cache_folder() / f"{family}.lock"):
        if found := _if_whole(folder):
            return found
        for outdated in cache_folder().glob(f"{family}-{_HASH}"):
            _remove_if_idle(outdated)
        made = _build(folder, cache_folder() / f"{family}.draft", derive)
    _shrink()
    return made


def _hashed(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def _contents(folder: Path) -> dict[str, list[int]]:
    files = {path.name: path.stat() for path in folder.iterdir() if path.name != _CONTENTS}
    return {name: [status.st_size, status.st_mtime_ns] for name, status in files.items()}


def _if_whole(folder: Path) -> Entry | None:
    try:
        found = Entry(folder)
        if json.loads((folder / _CONTENTS).read_bytes()) != _contents(folder):
            return None
    except (OSError, ValueError):
        return None
    with suppress(OSError):  # a cache may be shared read-only
        os.utime(folder)
    return found


def _build(folder: Path, draft: Path, derive: Callable[[Path], None]) -> Entry:
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    try:
        derive(draft)
        (draft / _CONTENTS).write_text(json.dumps(_contents(draft)))
        made = Entry(draft)
        shutil.rmtree(folder, ignore_errors=True)
        made.folder = draft.rename(folder)
        return made
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _remove_if_idle(folder: Path) -> bool:
    try:
        with (folder / _CONTENTS).open("ab") as contents:
            fcntl.flock(contents, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder)
    except OSError:
        return False
    return True


def _shrink() -> None:
    """Remove the entries that were used longest ago, until the rest fit."""
    try:
        room = 1e9 * float(os.environ.get("SPLICEANNO_CACHE_GB") or DEFAULT_GIGABYTES)
    except ValueError:
        raise UsageError("SPLICEANNO_CACHE_GB must be a number, such as 20.") from None
    entries = []
    for folder in cache_folder().glob(f"*-{_HASH}-{_HASH}"):
        with suppress(OSError):  # another run may be removing it
            size = sum(path.lstat().st_size for path in folder.iterdir())
            entries.append((folder.stat().st_mtime_ns, size, folder))
    excess = sum(size for _, size, _ in entries) - room
    for _, size, folder in sorted(entries):
        if excess > 0 and _remove_if_idle(folder):
            excess -= size
