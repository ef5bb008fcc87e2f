"""scikit-learn estimators in a model file: stored by skops, which uses no pickle."""

import sys
from collections.abc import Sequence
from typing import Any

from spliceanno.errors import InputError, some_of

_NOT_ESTIMATORS = ("sklearn.datasets", "sklearn.externals", "sklearn.utils._testing")
_PLAIN_DATA = ("numpy.dtype", "collections.OrderedDict", "scipy.interpolate._bsplines.BSpline")


def is_estimator(value: Any) -> bool:
    base = sys.modules.get("sklearn.base")
    return base is not None and isinstance(value, base.BaseEstimator)


def pack(estimator: Any, trusted: Sequence[str]) -> bytes:
    """What could not be loaded again is refused now."""
    from skops import io

    data: bytes = io.dumps(estimator)
    _types_within(data, trusted)
    return data


def unpack(data: bytes, trusted: Sequence[str]) -> Any:
    from skops import io

    return io.loads(data, _types_within(data, trusted))


def _types_within(data: bytes, trusted: Sequence[str]) -> list[str]:
    """Those that skops asks about. Anything but scikit-learn's own could be any code at all."""
    from skops import io

    names: list[str] = io.get_untrusted_types(data=data)
    if foreign := [name for name in names if name not in trusted and not _is_harmless(name)]:
        raise InputError(
            f"its estimator holds {some_of(foreign)}, from outside scikit-learn. "
            "If the plugin means to use that, it must list it in `trusted_types`."
        )
    return names


def _is_harmless(name: str) -> bool:
    is_sklearns = name.startswith("sklearn.") and not name.startswith(_NOT_ESTIMATORS)
    own_name = name.rpartition(".")[2].lstrip("_")
    is_class_or_score = own_name[:1].isupper() or name.startswith("sklearn.feature_selection.")
    return (is_sklearns and is_class_or_score) or name in _PLAIN_DATA
