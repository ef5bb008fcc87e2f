"""Model files: a zip of `model.json` and `.npy` arrays. Reading one runs no code from it."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spliceanno.atomic import writing
from spliceanno.contract.plugin import Plugin
from spliceanno.contract.predictor import Predictor
from spliceanno.errors import InputError
from spliceanno.version import __version__

FORMAT_VERSION = 1
LARGEST_MODEL = 1 << 30


@dataclass(frozen=True)
class Stored:
    """One plugin, as a model file records it."""

    name: str
    package: str
    options: dict[str, Any]
    state: dict[str, np.ndarray]


@dataclass(frozen=True)
class StoredModel:
    predictor: Stored
    features: list[Stored]
    threshold: float
    about: dict[str, Any]


def write_model(predictor: Predictor, path: Path) -> None:
    members: dict[str, bytes] = {}

    def describe(plugin: Plugin, folder: str) -> dict[str, Any]:
        state = plugin.state()
        for key, value in state.items():
            np.save(array := io.BytesIO(), value, allow_pickle=False)
            members[f"{folder}/{key}.npy"] = array.getvalue()
        package = predictor.about["packages"].get(plugin.name, type(plugin).__module__)
        return {
            "name": plugin.name,
            "package": package,
            "options": plugin.options,
            "state": [*state],
        }

    header = {
        "format_version": FORMAT_VERSION,
        "spliceanno": __version__,
        "predictor": describe(predictor, "predictor"),
        "features": [describe(f, f"features/{f.name}") for f in predictor.features],
        "threshold": float(predictor.threshold),
        "about": predictor.about,
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in {"model.json": json.dumps(header, indent=1).encode(), **members}.items():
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

            def stored(entry: dict[str, Any], folder: str) -> Stored:
                state = {
                    key: np.load(
                        io.BytesIO(archive.read(f"{folder}/{key}.npy")), allow_pickle=False
                    )
                    for key in entry["state"]
                    if key.endswith("_") and not key.startswith("_")
                }
                return Stored(str(entry["name"]), entry["package"], dict(entry["options"]), state)

            return StoredModel(
                stored(header["predictor"], "predictor"),
                [stored(entry, f"features/{entry['name']}") for entry in header["features"]],
                float(header["threshold"]),
                dict(header["about"]),
            )
    except (
        zipfile.BadZipFile,
        zlib.error,
        AttributeError,
        EOFError,
        LookupError,
        MemoryError,
        OSError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(
            f"{path} is damaged or is not a model file ({error}). "
            "Copy it again, or make one with `spliceanno train`."
        ) from error
