"""The output of `variants`, held back until its header is known and the run has succeeded."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import PIPE
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO

import numpy as np
import pyarrow as pa

from spliceanno.arrays import joined_bytes
from spliceanno.atomic import is_stream, writing
from spliceanno.errors import UsageError
from spliceanno.inputs import bcf
from spliceanno.inputs.files import BGZF_END
from spliceanno.inputs.vcf import Header, VariantBlock
from spliceanno.outputs import bgzf
from spliceanno.outputs.annotated_bcf import AnnotatedBcf
from spliceanno.outputs.annotated_vcf import Field, annotated
from spliceanno.outputs.cells import concatenated
from spliceanno.settings import PathLike

FORMATS = ("vcf", "vcf.gz", "bcf", "tsv")


def output_format(output: PathLike | None, given: str | None) -> str:
    name = str(output).lower().replace(".bgz", ".gz")
    if name.endswith(".tsv.gz") and not given:
        raise UsageError("the TSV is not compressed: name it .tsv, or pipe it through gzip.")
    by_name = "vcf.gz" if name.endswith(".gz") else name.rpartition(".")[2]
    if given and given.lower() not in FORMATS:
        raise UsageError(f"the format must be one of {', '.join(FORMATS)}.")
    return given.lower() if given else by_name if by_name in FORMATS else "vcf"


def records_as(
    form: str, block: VariantBlock, records: np.ndarray, info: pa.Array, fields: Sequence[Field]
) -> bytes:
    """The block with this INFO; or, as `info`, a line of our fields alone for each record."""
    if form != "info":
        return _packed(annotated(block, records, info, fields), form)
    row = np.full(len(block.rows), -1)
    row[records] = np.arange(len(records))
    lines = concatenated(info.take(pa.array(row, mask=row < 0)).fill_null(""), "\n")
    return bytes(joined_bytes(lines))


def _packed(text: bytes, file_format: str) -> bytes:
    return bytes(bgzf.packed(text)) if file_format == "vcf.gz" else text


class VariantFile(ExitStack):
    """From BCF to BCF, only our fields are kept as text: text would round the records' numbers."""

    def __init__(self, output: PathLike | None, file_format: str) -> None:
        super().__init__()
        self.output, self.format = output, file_format
        self._body = self._scratch()
        self.bcf_copy = self._scratch() if output and file_format == "bcf" else None

    def _scratch(self) -> BinaryIO:
        folder = Path(self.output or ".").parent
        beside = self.output is not None and not is_stream(Path(self.output)) and folder.is_dir()
        return self.enter_context(TemporaryFile(dir=folder if beside else None))

    def rows_as(self, header: Header) -> str | None:
        """The form of what `add` takes."""
        if self.output is None:
            return None
        return "info" if self.format == "bcf" and header.is_bcf else self.format

    def add(self, rows: bytes) -> None:
        self._body.write(rows)

    def finish(self, head: bytes, threads: int) -> None:
        if self.output is None:
            return
        with self._destination(threads) as file:
            file.write(_packed(head, self.format))
            self._body.seek(0)
            shutil.copyfileobj(self._body, file, 1 << 20)
            file.write(BGZF_END * (self.format == "vcf.gz"))

    def finish_from_bcf(self, fields: Sequence[Field], models: str, threads: int) -> None:
        assert self.bcf_copy is not None
        self.bcf_copy.seek(0)
        self._body.seek(0)
        annotated_bcf = AnnotatedBcf(self.bcf_copy, fields, models)
        with self._destination(threads, annotated_bcf.outdated) as file:
            annotated_bcf.write(file, self._body)

    @contextmanager
    def _destination(self, threads: int, dropped: Sequence[str] = ()) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            file: Any = stack.enter_context(writing(Path(str(self.output))))
            if self.format == "bcf":
                arguments = (
                    ["annotate", "-x", ",".join(f"INFO/{name}" for name in dropped)]
                    if dropped
                    else ["view"]
                )
                arguments += ["-Ob2", "--threads", str(threads - 1)]
                subject = "the records cannot be written as BCF"
                file = stack.enter_context(
                    bcf.bcftools(*arguments, stdin=PIPE, stdout=file, subject=subject)
                ).stdin
            yield file
