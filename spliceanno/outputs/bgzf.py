"""bgzip files put together from parts that were packed at the same time, and their indexes."""

import struct
from pathlib import Path

import pysam
from isal import isal_zlib

from spliceanno.inputs.files import BGZF_HEADER

_BLOCK = 0xFF00
LONGEST_FOR_TBI = 1 << 29

_COLUMNS = {
    "bed": {"preset": "bed"},
    "gff3": {"preset": "gff"},
    "tsv": {"seq_col": 0, "start_col": 1, "end_col": 2, "zerobased": True, "line_skip": 1},
}


def packed(data: bytes | memoryview) -> bytes:
    """BGZF blocks with no end marker. pysam writes only whole files, at a fifth of the speed."""
    blocks = []
    for start in range(0, len(data), _BLOCK):
        block = data[start : start + _BLOCK]
        deflated = isal_zlib.compress(block, 2, -15)
        trailer = struct.pack("<II", isal_zlib.crc32(block), len(block))
        blocks += [BGZF_HEADER, struct.pack("<H", len(deflated) + 25), deflated, trailer]
    return b"".join(blocks)


def write_index(path: Path, file_format: str, longest_contig: int) -> None:
    csi = longest_contig >= LONGEST_FOR_TBI
    pysam.tabix_index(str(path), force=True, csi=csi, **_COLUMNS[file_format])  # type: ignore[arg-type]
