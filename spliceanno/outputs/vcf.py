"""Writing scores into a VCF's INFO column, and leaving every other byte as it was."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno import bcftools
from spliceanno.arrays import joined_bytes, offsets_of, ranges, slices, to_numpy
from spliceanno.atomic import is_stream, writing
from spliceanno.errors import UsageError
from spliceanno.inputs.files import BGZF_END, PathLike
from spliceanno.inputs.vcf import INFO, Header, VariantBlock
from spliceanno.outputs import bgzf
from spliceanno.outputs.cells import VCF_SAFE, cells, concatenated, escape
from spliceanno.outputs.text import tsv_rows

FORMATS = ("vcf", "vcf.gz", "bcf", "tsv")
DETAILS = """allele genes transcripts acceptor strand loss ref_position ref_offset ref_score
    alt_position alt_offset alt_score largest_gain gain_position hits_branch_base hits_minus_2
    new_ag reason""".split()
_OWN_FIELDS = r"(^|;)BP_(LOSS|DETAILS)(=[^;]*)?(;BP_(LOSS|DETAILS)(=[^;]*)?)*(;|$)"


def output_format(output: PathLike | None, given: str | None) -> str:
    name = str(output).lower().replace(".bgz", ".gz")
    if name.endswith(".tsv.gz") and not given:
        raise UsageError("the TSV is not compressed: name it .tsv, or pipe it through gzip.")
    by_name = "vcf.gz" if name.endswith(".gz") else name.rpartition(".")[2]
    if given and given.lower() not in FORMATS:
        raise UsageError(f"the format must be one of {', '.join(FORMATS)}.")
    return given.lower() if given else by_name if by_name in FORMATS else "vcf"


def header_text(header: Header, contigs: Iterable[str], model: str) -> bytes:
    """With our fields declared once, and every contig that the records use."""
    ours = re.compile(rb"##INFO=<ID=BP_(LOSS|DETAILS),|##spliceanno=")
    lines = [line for line in header.lines[:-1] if not ours.match(line)]
    if not (lines and lines[0].startswith(b"##fileformat")):
        lines.insert(0, b"##fileformat=VCFv4.2")
    declared = set(re.findall(rb"(?m)^##contig=<(?:.*,)?ID=([^,>]+)", b"\n".join(lines)))
    added = [f"##contig=<ID={name}>" for name in contigs if name.encode() not in declared]
    added += [
        '##INFO=<ID=BP_LOSS,Number=A,Type=Float,Description="The best branchpoint probability of '
        'the intron on the reference minus that on the variant; the largest over splice sites">',
        '##INFO=<ID=BP_DETAILS,Number=.,Type=String,Description="Branchpoints before and after, '
        f'per allele and splice site. Format: {"|".join(DETAILS)}">',
        "##spliceanno=" + escape(model, VCF_SAFE + b" "),
    ]
    return b"\n".join([*lines, *map(str.encode, added), header.lines[-1], b""])


def annotated(block: VariantBlock, table: pa.Table, allele: np.ndarray) -> bytes:
    """The block with these rows in INFO, in place of any that an earlier run put there."""
    lines, record = block.lines, block.record[allele]
    changed = np.zeros(len(block.rows), bool)
    changed[record] = True
    if b"BP_LOSS" in lines.block or b"BP_DETAILS" in lines.block:
        changed |= to_numpy(pc.match_substring_regex(lines.field(block.rows, INFO), _OWN_FIELDS))
    records = np.flatnonzero(changed)
    start, end = lines.bounds(block.rows[records], INFO)
    kept = pc.replace_substring_regex(slices(lines.block, start, end), _OWN_FIELDS, ";")
    kept = pc.replace_substring_regex(kept, r"^\.$|^;|;$", "").view(pa.string())

    details = concatenated(*(cells(table[name], VCF_SAFE, "&") for name in DETAILS), separator="|")
    offsets = np.searchsorted(record, np.append(records, len(changed))).astype(np.int32)
    details = pc.binary_join(pa.ListArray.from_arrays(offsets, details), ",")
    loss = np.full(len(block.record), np.nan)
    np.fmax.at(loss, allele, to_numpy(table["loss"]))
    count = np.diff(block.first_allele)[records]
    loss = loss[ranges(block.first_allele[records], count)]
    losses = pa.array(loss, mask=np.isnan(loss)).cast(pa.string()).fill_null(".")
    losses = pc.binary_join(
        pa.ListArray.from_arrays(offsets_of(count).astype(np.int32), losses), ","
    )
    scored = np.logical_or.reduceat(~np.isnan(loss), offsets_of(count)[:-1])
    info = concatenated(
        kept,
        pc.if_else(scored, concatenated(";BP_LOSS=", losses), ""),
        pc.if_else(np.diff(offsets) > 0, concatenated(";BP_DETAILS=", details), ""),
    )
    info = pc.if_else(pc.equal(info, ""), ".", pc.ascii_ltrim(info, ";"))
    before = slices(lines.block, np.append(0, end)[:-1], start).view(pa.string())
    text = b"".join([joined_bytes(concatenated(before, info)), lines.block[end.max(initial=0) :]])
    return re.sub(rb"(?m)^\t*\n", b"", text) if block.blank.any() else text


class Spool(ExitStack):
    """Holds the records back until the header is known and the run has succeeded."""

    def __init__(self, output: PathLike | None, file_format: str) -> None:
        super().__init__()
        self.output, self.format = output, file_format
        folder = Path(output or ".").parent
        beside = output is not None and not is_stream(Path(output)) and folder.is_dir()
        self._body = self.enter_context(TemporaryFile(dir=folder if beside else None))  # noqa: SIM115

    def rows(self, block: VariantBlock, table: pa.Table, allele: np.ndarray) -> bytes | memoryview:
        """What `add` takes; safe to call from several threads."""
        if self.output is None:
            return b""
        return (
            tsv_rows(table)
            if self.format == "tsv"
            else self._packed(annotated(block, table, allele))
        )

    def add(self, rows: bytes | memoryview) -> None:
        self._body.write(rows)

    def finish(self, header: bytes, threads: int) -> None:
        if self.output is not None:
            with self._destination(threads) as file:
                file.write(self._packed(header))
                self._body.seek(0)
                shutil.copyfileobj(self._body, file, 1 << 20)
                file.write(BGZF_END * (self.format == "vcf.gz"))

    def _packed(self, text: bytes) -> bytes | memoryview:
        return bgzf.packed(text) if self.format == "vcf.gz" else text

    @contextmanager
    def _destination(self, threads: int) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            file: Any = stack.enter_context(writing(Path(str(self.output))))
            if self.format == "bcf":
                arguments = ("-Ob2", "--threads", str(threads - 1))
                subject = "the records cannot be written as BCF"
                file = stack.enter_context(
                    bcftools.view(*arguments, stdout=file, subject=subject)
                ).stdin
            yield file
