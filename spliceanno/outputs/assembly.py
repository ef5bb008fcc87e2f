"""From the parts that tasks write to whole files."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa

from spliceanno.errors import UsageError, nearest
from spliceanno.inputs.files import BGZF_END
from spliceanno.outputs import bgzf, bigfiles, text
from spliceanno.outputs.track import Layout

FORMATS = (*text.ROWS, "bigbed", "bigwig")
STRANDS = ("plus", "minus")


@dataclass(frozen=True)
class Writer:
    """Small enough to travel with every task."""

    folder: Path
    formats: tuple[str, ...]
    bgzip: bool
    keep_tables: bool

    def __post_init__(self) -> None:
        if unknown := [name for name in self.formats if name not in FORMATS]:
            raise UsageError(f"unknown format {unknown[0]!r}.{nearest(unknown[0], FORMATS)}")
        if self.has_big_files:
            bigfiles.library()

    @property
    def has_big_files(self) -> bool:
        return not set(self.formats) <= set(text.ROWS)

    def text_files(self, track: str) -> dict[str, str]:
        suffix = ".gz" * self.bgzip
        return {name: f"{track}.{name}{suffix}" for name in self.formats if name in text.ROWS}

    def write_part(self, part: int, layout: Layout, table: pa.Table) -> None:
        for file_format, name in self.text_files(layout.name).items():
            rows = text.ROWS[file_format](layout, table) if len(table) else b""
            self._part(name, part).write_bytes(self._packed(rows))
        if self.keep_tables or "bigbed" in self.formats:
            self.write_table(layout.name, part, table)

    def write_table(self, name: str, part: int, table: pa.Table) -> None:
        with pa.ipc.new_file(self._part(f"{name}.arrow", part), table.schema) as file:
            file.write(table)

    def read_table(self, name: str, part: int, mapped: bool = True) -> pa.Table:
        path = str(self._part(f"{name}.arrow", part))
        return pa.ipc.open_file(pa.memory_map(path) if mapped else pa.OSFile(path)).read_all()

    def tables(self, name: str, parts: int, mapped: bool = True) -> Iterator[pa.Table]:
        return (self.read_table(name, part, mapped) for part in range(parts))

    def append_part(
        self, part: int, parts: int, layout: Layout, columns: list[str], contigs: Mapping[str, int]
    ) -> None:
        for file_format, name in self.text_files(layout.name).items():
            with (
                (self.folder / name).open("ab") as whole,
                self._part(name, part).open("rb") as rows,
            ):
                if not part:
                    whole.write(self._packed(text.header(file_format, columns, contigs)))
                shutil.copyfileobj(rows, whole, 1 << 20)
                if self.bgzip and part == parts - 1:
                    whole.write(BGZF_END)
            self._part(name, part).unlink()

    def finishing_steps(
        self, layouts: Sequence[Layout], parts: int, contigs: Mapping[str, int]
    ) -> list[Callable[[], None]]:
        """What remains once every part is in; the steps can run side by side."""
        steps: list[Callable[[], None]] = []
        for layout in sorted(layouts, key=lambda layout: not layout.per_position):
            if "bigbed" in self.formats:
                steps.append(partial(self._bigbed, layout, parts, contigs))
            if "bigwig" in self.formats and layout.per_position:
                steps += [
                    partial(self._bigwig, f"{layout.name}.{s}", parts, contigs) for s in STRANDS
                ]
            if self.bgzip:
                longest = max(contigs.values(), default=0)
                files = self.text_files(layout.name).items()
                steps += [
                    partial(bgzf.write_index, self.folder / name, kind, longest)
                    for kind, name in files
                ]
        return steps

    def finished_files(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir() if not path.name.startswith("."))

    def _bigbed(self, layout: Layout, parts: int, contigs: Mapping[str, int]) -> None:
        if any(map(len, self.tables(layout.name, parts))):
            tables = filter(len, self.tables(layout.name, parts))
            bigfiles.write_bigbed(self.folder / f"{layout.name}.bb", layout, tables, contigs)

    def _bigwig(self, name: str, parts: int, contigs: Mapping[str, int]) -> None:
        if any(map(len, self.tables(name, parts))):
            bigfiles.write_bigwig(self.folder / f"{name}.bw", self.tables(name, parts), contigs)

    def _packed(self, data: bytes | memoryview) -> bytes | memoryview:
        return bgzf.packed(data) if self.bgzip else data

    def _part(self, name: str, part: int) -> Path:
        return self.folder / f".{part}.{name}"
