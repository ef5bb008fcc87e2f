"""The errors that users can mend. The command line prints them as one line."""

import difflib
from collections.abc import Iterable
from importlib import import_module
from typing import Any


class SpliceannoError(Exception):
    """Base of every expected failure."""


class InputError(SpliceannoError):
    """A file, or a value in it, cannot be used."""


class UsageError(SpliceannoError):
    """An option, or a combination of options, cannot be used."""


class PluginError(SpliceannoError):
    """A plugin failed or broke its contract."""


def bad_line(path: object, line: int, problem: str) -> InputError:
    return InputError(f"{path}, line {line}: {problem}")


def optional_module(name: str, purpose: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise UsageError(
            f"{purpose} needs {name}, which has no wheel for this Python yet. "
            f"Build it with `pip install {name}`, or use Python 3.13."
        ) from error


def some_of(names: Iterable[str], shown: int = 3) -> str:
    """`'a', 'b', 'c' and 7 more`."""
    names = list(names)
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(repr(name[:60]) for name in names[:shown]) + more


def nearest(name: str, known: Iterable[str], count: int = 1) -> str:
    """A sentence that names the known words most like `name`, or nothing if none is known."""
    known = list(known)
    close = difflib.get_close_matches(name, known, count)
    close = close or difflib.get_close_matches(name, known, count, cutoff=0)
    return f" Did you mean {' or '.join(repr(word[:60]) for word in close)}?" if close else ""
