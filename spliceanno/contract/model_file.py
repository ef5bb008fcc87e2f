"""Model files: a zip of `model.json`, `.npy` arrays and `.skops` estimators.

Reading one runs no code from it. Format 2 adds estimators, outside files' checksums, and the
models that a plugin needs, which lie under `needs/`; a file of format 1 simply has none.
"""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spliceanno.atomic import writing
from spliceanno.contract.outside_files import as_stored
from spliceanno.contract.plugin import Plugin, digest, record, state_of
from spliceanno.contract.predictor import Predictor
from spliceanno.errors import InputError
from spliceanno.version import __version__

FORMAT_VERSION = 2
LARGEST_MODEL = 1 << 30
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, MemoryError, OSError, RuntimeError)
_NONSENSE = (AttributeError, LookupError, TypeError, ValueError)


@dataclass(frozen=True)
class Stored:
    """One plugin, as a model file records it."""

    name: str
    package: str
    options: dict[str, Any]
    state: dict[str, np.ndarray | bytes]
    files: dict[str, dict[str, str]]
    needs: dict[str, "StoredModel"]


@dataclass(frozen=True, eq=False)
class StoredModel:
    predictor: Stored
    features: list[Stored]
    threshold: float
    about: dict[str, Any]


def write_model(predictor: Predictor, path: Path) -> None:
    members: dict[str, bytes] = {}
    needed: dict[str, Any] = {}

    def describe_model(model: Predictor, folder: str) -> dict[str, Any]:
        packages = model.about.get("packages", {})
        return {
            "predictor": describe(model, f"{folder}predictor", packages),
            "features": [
                describe(f, f"{folder}features/{f.name}", packages) for f in model.features
            ],
            "threshold": float(model.threshold),
            "about": model.about,
        }

    def describe(plugin: Plugin, folder: str, packages: dict[str, str]) -> dict[str, Any]:
        state, own = state_of(plugin), record(plugin)
        for key, value in state.items():
            if isinstance(value, bytes):
                members[f"{folder}/{key}.skops"] = value
            else:
                np.save(array := io.BytesIO(), value, allow_pickle=False)
                members[f"{folder}/{key}.npy"] = array.getvalue()
        needs = {name: digest(model)[:16] for name, model in own.needed.items()}
        for name, key in needs.items():
            if key not in needed:
                needed[key] = describe_model(own.needed[name], f"needs/{key}/")
        return {
            "name": plugin.name,
            "package": packages.get(plugin.name, type(plugin).__module__),
            "options": own.options,
            "state": [*state],
            "files": {option: as_stored(file, path) for option, file in own.files.items()},
            "needs": needs,
        }

    header = {"format_version": FORMAT_VERSION, "spliceanno": __version__}
    header |= describe_model(predictor, "") | {"needs": needed}
    members = {"model.json": json.dumps(header, indent=1, default=str).encode(), **members}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    with writing(path) as file:
        file.write(packed.getvalue())


def read_model(path: Path) -> StoredModel:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_MODEL:
                raise InputError(f"{path} unpacks to over 1 GiB, the limit for a model file.")
            header = json.loads(archive.read("model.json"))
            if header["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has model format {header['format_version']}, and this spliceanno "
                    f"reads up to {FORMAT_VERSION}. Upgrade spliceanno."
                )
            # Each model was written after those that it needs, so none can need itself.
            needed: dict[str, StoredModel] = {}
            for key, entry in header.get("needs", {}).items():
                needed[key] = _model(archive, entry, f"needs/{key}/", needed)
            return _model(archive, header, "", needed)
    except (*_DAMAGE, *_NONSENSE) as error:
        raise InputError(
            f"{path} is damaged or is not a model file ({error}). "
            "Copy it again, or make one with `spliceanno train`."
        ) from error


def _model(
    archive: zipfile.ZipFile, header: dict[str, Any], folder: str, needed: dict[str, StoredModel]
) -> StoredModel:
    def value(stem: str) -> np.ndarray | bytes:
        if f"{stem}.skops" in archive.NameToInfo:
            return archive.read(f"{stem}.skops")
        return np.load(io.BytesIO(archive.read(f"{stem}.npy")), allow_pickle=False)

    def stored(entry: dict[str, Any], place: str) -> Stored:
        learnt = (key for key in entry["state"] if key.endswith("_") and not key.startswith("_"))
        return Stored(
            str(entry["name"]),
            str(entry["package"]),
            dict(entry["options"]),
            {key: value(f"{folder}{place}/{key}") for key in learnt},
            {
                option: {key: str(file[key]) for key in ("path", "from_model", "sha256")}
                for option, file in entry.get("files", {}).items()
            },
            {name: needed[key] for name, key in entry.get("needs", {}).items()},
        )

    features = [stored(entry, f"features/{entry['name']}") for entry in header["features"]]
    predictor = stored(header["predictor"], "predictor")
    return StoredModel(predictor, features, float(header["threshold"]), dict(header["about"]))
