"""What features and predictors have in common: options, learnt state, needs and blame.

The engine's own record of a plugin lies under one private name, and its operations are functions,
so that a plugin may call its attributes what it likes.
"""

from __future__ import annotations

import functools
import hashlib
import inspect
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from spliceanno.contract import estimators
from spliceanno.errors import InputError, PluginError, SpliceannoError

if TYPE_CHECKING:
    from spliceanno.contract.batch import Batch
    from spliceanno.contract.predictor import Predictor


@dataclass
class Record:
    options: dict[str, Any]
    files: dict[str, dict[str, str]] = field(default_factory=dict)
    """The `path` and `sha256` of each option that names a file."""
    needed: dict[str, Predictor] = field(default_factory=dict)
    origin: str = ""
    """The model file that the user gave, if any."""
    identity: object = None
    packed: dict[str, tuple[Any, bytes]] = field(default_factory=dict)
    """Estimators and their stored form, which is not the same bytes twice."""


class Plugin:
    """Options are the constructor's keyword arguments; what is learnt is named with a final `_`."""

    name: str
    element: str
    thread_safe: ClassVar[bool] = False
    """Lets `predict` and `variants` call it from several threads; `annotate` uses processes."""
    needs: Sequence[str] = ()
    """Predictors whose scores it reads, each by its name or its track's."""
    file_options: ClassVar[Sequence[str]] = ()
    training_options: ClassVar[Sequence[str]] = ()
    """Options that only `fit` reads, which a trained model therefore refuses."""
    trusted_types: ClassVar[Sequence[str]] = ()
    """Classes and functions outside scikit-learn that its estimators may hold."""
    _spliceanno: Record

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        plugin = super().__new__(cls)
        names = list(inspect.signature(cls.__init__).parameters)[1:] if arguments else []
        plugin._spliceanno = Record(dict(zip(names, arguments, strict=False)) | options)
        return plugin

    def __init__(self) -> None:
        pass

    def __init_subclass__(cls) -> None:
        fit = getattr(cls, "fit", None)
        if fit and Plugin not in cls.__bases__ and fit is not _base_of(cls).fit and not learns(cls):
            cls.fit = _forgetting(fit)  # type: ignore[attr-defined]

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if _is_learnt(name):
            self._spliceanno.identity = None

    def needed(self, name: str) -> Predictor:
        """The predictor behind an entry of `needs`."""
        if name not in self._spliceanno.needed:
            raise broke(self, f"it asked for {name!r}, which is not among its `needs`")
        return self._spliceanno.needed[name]

    def needed_scores(self, name: str, batch: Batch, column: str = "score") -> np.ndarray:
        """That predictor's scores, with NaN where it has none. Each is computed once per run."""
        from spliceanno.contract.scoring import scores_of

        return scores_of(self.needed(name), batch, [column]).values[column]


def _forgetting(fit: Callable[..., Any]) -> Callable[..., Any]:
    """Whoever calls `fit`, nothing that was computed before it may be used after."""

    @functools.wraps(fit)
    def fit_and_forget(plugin: Plugin, *arguments: Any, **options: Any) -> Any:
        try:
            return fit(plugin, *arguments, **options)
        finally:
            plugin._spliceanno.identity = object()
            plugin._spliceanno.packed.clear()

    fit_and_forget.forgets = True  # type: ignore[attr-defined]
    return fit_and_forget


def record(plugin: Plugin) -> Record:
    return plugin._spliceanno


def _base_of(plugin: type[Plugin]) -> Any:
    """`Feature` or `Predictor`."""
    return next(base for base in plugin.__mro__ if Plugin in base.__bases__)


def kind_of(plugin: Plugin | type[Plugin]) -> str:
    return str(_base_of(plugin if isinstance(plugin, type) else type(plugin)).__name__.lower())


def learns(plugin: type[Plugin]) -> bool:
    return hasattr(getattr(plugin, "fit", None), "forgets")


def _is_learnt(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def state_of(plugin: Plugin) -> dict[str, np.ndarray | bytes]:
    """All that it has learnt: arrays, and scikit-learn estimators in their stored form."""
    state: dict[str, np.ndarray | bytes] = {}
    packed = record(plugin).packed
    for name, value in sorted(item for item in vars(plugin).items() if _is_learnt(item[0])):
        if estimators.is_estimator(value):
            if name not in packed or packed[name][0] is not value:
                with blamed(plugin):
                    packed[name] = value, estimators.pack(value, plugin.trusted_types)
            state[name] = packed[name][1]
        elif (array := np.asarray(value)).dtype.hasobject:
            raise broke(plugin, f"its attribute {name} is not numbers, text or an estimator")
        else:
            state[name] = array
    return state


def restore_state(plugin: Plugin, state: dict[str, np.ndarray | bytes]) -> None:
    for name, value in state.items():
        if isinstance(value, bytes):
            with blamed(plugin):
                vars(plugin)[name] = estimators.unpack(value, plugin.trusted_types)
            record(plugin).packed[name] = vars(plugin)[name], value
        else:
            vars(plugin)[name] = value


def digest(plugin: Plugin) -> str:
    """Equal for two plugins that give the same results."""
    own = record(plugin)
    options = {k: v for k, v in own.options.items() if k not in plugin.training_options}
    options |= {key: file["sha256"] for key, file in own.files.items()}
    parts: list[Any] = [plugin.name, options, {n: digest(p) for n, p in own.needed.items()}]
    if kind_of(plugin) == "predictor":
        parts += [float(plugin.threshold), list(map(digest, plugin.features))]  # type: ignore[attr-defined]
    total = hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode())
    for name, value in state_of(plugin).items():
        total.update(name.encode())
        total.update(value if isinstance(value, bytes) else value.tobytes())
    return total.hexdigest()


def identity(plugin: Plugin) -> object:
    """The key under which its results are remembered."""
    own = record(plugin)
    own.identity = own.identity or (type(plugin), digest(plugin))
    return own.identity


def broke(plugin: Plugin, problem: str) -> PluginError:
    return PluginError(f"{kind_of(plugin)} {plugin.name!r} ({type(plugin).__module__}): {problem}")


@contextmanager
def blamed(plugin: Plugin) -> Iterator[None]:
    """Put this plugin's name on whatever goes wrong inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{kind_of(plugin)} {plugin.name!r}: {error}") from error
    except (SpliceannoError, MemoryError):
        raise
    except Exception as error:
        raise broke(plugin, f"{type(error).__name__}: {error}") from error
