"""What features and predictors have in common: options, learnt state and blame."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np

from spliceanno.errors import InputError, PluginError, SpliceannoError


class Plugin:
    """Options are the constructor's keyword arguments; learnt arrays are named with a final `_`."""

    kind: ClassVar[str]
    name: str
    element: str
    options: dict[str, Any]
    thread_safe: ClassVar[bool] = False
    """Lets `predict` and `variants` call it from several threads; `annotate` uses processes."""

    def __new__(cls, **options: Any) -> Self:
        plugin = super().__new__(cls)
        plugin.options = options
        return plugin

    def __init__(self) -> None:
        pass

    def state(self) -> dict[str, np.ndarray]:
        """All that `fit` has learnt."""
        learnt = {
            key: np.asarray(value)
            for key, value in sorted(vars(self).items())
            if key.endswith("_") and not key.startswith("_")
        }
        for key, value in learnt.items():
            if value.dtype.hasobject:
                raise self.broke(f"its attribute {key} is not an array of numbers or text")
        return learnt

    def digest(self) -> str:
        """Equal for two plugins of one name, options and state."""
        digest = hashlib.sha256(json.dumps([self.name, self.options], sort_keys=True).encode())
        for key, value in self.state().items():
            digest.update(key.encode() + value.tobytes())
        return digest.hexdigest()

    def broke(self, problem: str) -> PluginError:
        return PluginError(f"{self.kind} {self.name!r} ({type(self).__module__}): {problem}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Put this plugin's name on whatever goes wrong inside."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.kind} {self.name!r}: {error}") from error
        except SpliceannoError:
            raise
        except Exception as error:
            raise self.broke(f"{type(error).__name__}: {error}") from error

    def checked(self, values: Any, shape: tuple[int, ...]) -> np.ndarray:
        """The plugin's result, if it is finite numbers of this shape."""
        values = np.asarray(values)
        if values.shape != shape:
            raise self.broke(f"it returned shape {values.shape} where {shape} is needed")
        if values.dtype.kind not in "biuf":
            raise self.broke(f"it returned values of type {values.dtype}, not numbers")
        if not np.isfinite(values).all():
            raise self.broke("it returned NaN or an infinite value")
        return values
