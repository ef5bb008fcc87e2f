"""Every kind of input, compressed in any way, cut or zeroed."""

import gzip
import os
from pathlib import Path

import pysam
import pytest
from xopen import xopen

import spliceanno
from helpers import branchpoint_table, fasta, gtf, rows, small_gene, tool, write
from spliceanno.inputs.annotation import cached

BASES, EXONS = small_gene()
VCF = "##fileformat=VCFv4.2\n##contig=<ID=1>\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
VCF += "".join(f"1\t{at + 1}\t.\t{BASES[at]}\tN\t.\t.\t.\n" for at in range(1500, 1540))
COMMANDS = {
    "g.fa": ["extract", "a.gtf", "--genome", "g.fa"],
    "a.gtf": ["extract", "a.gtf"],
    "in.vcf": ["variants", "g.fa", "a.gtf", "in.vcf"],
    "i.fa": ["predict", "i.fa"],
    "sites.tsv": ["evaluate", "branchpoint-lrem", "sites.tsv", "--trained"],
}


@pytest.fixture(autouse=True)
def clean_files(in_empty_folder):
    fasta("g.fa", {"1": BASES})
    write("a.gtf", gtf(EXONS))
    write("in.vcf", VCF)
    fasta("i.fa", {"a": BASES[:1564]})
    branchpoint_table(count=20)


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("packing", ["gz", "bz2", "xz", "zst"])
def test_content_decides_the_compression_and_a_cut_is_an_error(cli, name, packing):
    expected, content = cli(*COMMANDS[name]).out, Path(name).read_bytes()
    with xopen(name, "wb", format=packing, threads=0) as file:
        file.write(content)
    assert cli(*COMMANDS[name]).out == expected != ""
    write(name, Path(name).read_bytes()[:-9])
    cli(*COMMANDS[name]).fails_with(name, "truncated")


def test_a_name_does_not_decide_the_compression(cli):
    packed = write("packed.xz", gzip.compress(gtf(EXONS).encode()))
    assert cli("extract", write("plain.gz", gtf(EXONS))).out == cli("extract", packed).out != ""


@pytest.mark.parametrize("name", COMMANDS)
def test_bgzip_that_is_cut_between_blocks_is_an_error(cli, name):
    pysam.tabix_compress(name, "packed")
    write(name, Path("packed").read_bytes()[:-28])
    cli(*COMMANDS[name]).fails_with(name, "end marker")


def test_bcf_that_is_cut_between_blocks_is_an_error(cli):
    tool("bcftools", "view", "-Ob", "-o", "packed", "in.vcf")
    write("in.vcf", Path("packed").read_bytes()[:-28])
    cli(*COMMANDS["in.vcf"]).fails_with("end marker")


@pytest.mark.parametrize("name", COMMANDS)
def test_nul_bytes_are_an_error(cli, name):
    if name == "g.fa":
        pysam.faidx(name)
    content = bytearray(Path(name).read_bytes())
    content[len(content) // 2 : len(content) // 2 + 8] = bytes(8)
    write(name, bytes(content))
    cli(*COMMANDS[name]).fails_with(name, "NUL bytes")


@pytest.mark.parametrize("name", list(COMMANDS)[1:])
def test_a_last_line_without_an_end_gets_a_warning(cli, name):
    write(name, Path(name).read_bytes()[:-1])
    assert f"warning: {name} ends without a line end" in cli(*COMMANDS[name]).err


def test_a_cached_annotation_is_not_parsed_again_and_never_stale(monkeypatch, caplog):
    monkeypatch.setattr(cached, "SMALLEST_CACHED", 0)
    path = write("genes.gtf", gtf([(1, 100), (201, 300)]).rstrip("\n"))
    first, state = rows(spliceanno.extract(path)), path.stat()
    with monkeypatch.context() as patch:
        patch.setattr(cached, "read_annotation", None)
        caplog.clear()
        assert rows(spliceanno.extract(path)) == first
        assert "without a line end" in caplog.text
    path.write_text(path.read_text().replace("201", "251"))
    os.utime(path, ns=(state.st_atime_ns, state.st_mtime_ns))
    assert rows(spliceanno.extract(path), "end") == [(250,)]
    monkeypatch.setenv("SPLICEANNO_CACHE", str(path / "no folder"))
    assert rows(spliceanno.extract(path), "end") == [(250,)]
