import bz2
import gzip
import lzma
import os
import subprocess
from pathlib import Path

import pysam
import pytest

import spliceanno
from helpers import ANNOTATION, chromosome, fasta, gff3, gtf, random_bases, rows, small_gene, write
from spliceanno import InputError
from spliceanno.inputs import genome, genome_cache

BASES, EXONS = small_gene()
EXPECTED = [BASES[EXONS[i][1] : EXONS[i + 1][0] - 1] for i in range(2)]


def sequences(path, contig="1", **options):
    track = spliceanno.extract(write("a.gtf", gtf(EXONS, contig=contig)), path, **options)
    return list(track["sequence"])


def clean():
    return fasta("g.fa", {"0": "ACGT" * 40, "1": BASES, "2": "TTGA"}).read_bytes()


@pytest.mark.parametrize(
    "change",
    [
        bytes,
        bytes.lower,
        bytes.rstrip,
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\n\n"),
        lambda text: text.replace(b"A\n", b"A"),
        lambda text: b"\xef\xbb\xbf" + text.replace(b">1", b">1 a > b"),
    ],
)
def test_any_fasta_gives_the_same_bases_and_its_folder_stays_as_it_was(change):
    Path("given").mkdir()
    assert sequences(write("given/genome", change(clean()))) == EXPECTED
    assert os.listdir("given") == ["genome"]


@pytest.mark.parametrize("indexed", [False, True])
def test_bgzip(indexed):
    clean()
    pysam.tabix_compress("g.fa", "g.fa.gz")
    if indexed:
        pysam.faidx("g.fa.gz")
    assert sequences("g.fa.gz") == EXPECTED


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("contigs", "width"),
    [
        ({"0": "ACGT" * 41, "1": BASES, "2": "TTGA"}, 60),
        ({"1": BASES, "0": "ACGT" * 40, "2": "TTGA"}, 60),
        ({"0": "ACGT" * 40, "1": BASES, "2": "TTGA"}, 61),
        ({"0": "ACGT" * 40}, 60),
    ],
)
def test_a_stale_index_is_told_by_content_and_left_alone(contigs, width, packed):
    name = "g.fa.gz" if packed else "g.fa"
    fasta("g.fa", contigs, width)
    if packed:
        pysam.tabix_compress("g.fa", name)
    pysam.faidx(name)
    stale = Path(f"{name}.fai").read_bytes()
    clean()
    if packed:
        pysam.tabix_compress("g.fa", name, force=True)
    os.utime(name, (0, 0))
    assert sequences(name) == EXPECTED
    assert Path(f"{name}.fai").read_bytes() == stale


def test_a_changed_file_is_not_served_from_the_cache():
    write("g.gz", gzip.compress(fasta("g.fa", {"1": random_bases(3000)}).read_bytes()))
    assert sequences("g.gz", build_check=False) != EXPECTED
    assert sequences(write("g.gz", gzip.compress(clean()))) == EXPECTED


def test_runs_that_start_together_index_once():
    write("g.gz", gzip.compress(f">19\n{chromosome()}\n".encode()))
    command = ["spliceanno", "extract", ANNOTATION, "--genome", "g.gz", "--exons"]
    runs = [subprocess.Popen(command, stdout=-1, stderr=-1) for _ in range(3)]
    outputs, logs = zip(*(run.communicate() for run in runs), strict=True)
    assert len(set(outputs)) == 1
    assert outputs[0].count(b">") > 200
    assert b"".join(logs).count(b"indexing") == 1


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"\x43\x27\x41\x1a" + bytes(12), "twoBitToFa"),
        (gtf(EXONS).encode(), "not FASTA"),
        (f">1\n{BASES}\n>1\nACGT\n".encode(), "name of their own"),
        (gzip.compress(f">1\n{BASES * 9}\n".encode())[:-20], "truncated"),
        (f">1\n{BASES[:2000]}\n".encode(), "has 2,000 bases"),
        (f">NC_1\n{BASES}\n".encode(), r"\('1'\).*\('NC_1'\)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_genome_that_cannot_serve_is_refused(content, words):
    with pytest.raises(InputError, match=words):
        sequences(write("g.fa", content))


@pytest.mark.parametrize(("ours", "theirs"), [("1", "chr1"), ("Chr1", "1"), ("MT", "chrM")])
def test_contig_names_are_reconciled_and_the_run_says_so_once(cli, ours, theirs):
    annotation = write("a.gtf", gtf(EXONS, contig=theirs))
    outcome = cli("annotate", fasta("g.fa", {ours: BASES}), annotation, "--stdout", "introns")
    assert outcome.out.startswith(f"{ours}\t{EXONS[0][1]}\t")
    assert outcome.err.count("reconciled") == 1


@pytest.mark.parametrize(
    "table",
    [
        "# ucsc\tgenbank\trefseq\nchr1\tCM1.2\tNC_1.11\n",
        "NC_1.11\tchr1\trefseq\nNC_2.12\tchr2\trefseq\n",
        "1\tassembled-molecule\t1\tChromosome\tCM1.2\t=\tNC_1.11\tPrimary\t3000\tchr1\r\n"
        "H\tunlocalized-scaffold\t1\tChromosome\tKI7.1\t=\tNT_9.1\tPrimary\t3000\tna\r\n",
    ],
)
def test_accessions_take_an_alias_table(table):
    options = {"path": fasta("g.fa", {"1": BASES}), "aliases": write("aliases", table)}
    assert sequences(contig="NC_1.11", **options) == EXPECTED
    with pytest.raises(InputError, match="no contig"):
        sequences(contig="NT_9.1", **options)


@pytest.mark.parametrize(
    "table",
    [
        "1\tchr1\tensembl\nNC_1.11\tchr1\trefseq\n2\tchr2\tensembl\nNC_2.12\tchr2\trefseq\n",
        "1,chr1,a\nNC_1.11,chr1,b\n2,chr2,a\nNC_2.12,chr2,b\n3,chr3,a\n",
        "SUPER_1\tassembled-molecule\t1\tChromosome\tCM1.2\t=\tNC_1.11\tPrimary\t3000\tna\n",
        "chr1 NC_1.11\n",
    ],
)
def test_an_alias_table_links_names_through_a_third(table):
    options = {"path": fasta("g.fa", {"NC_1.11": BASES}), "aliases": write("aliases", table)}
    assert sequences(contig="1", **options) == EXPECTED
    with pytest.raises(InputError, match="no contig"):
        sequences(contig="2", **options)


def test_ucscs_hg19_has_two_mitochondria():
    genome = fasta("g.fa", {"chrM": BASES[::-1], "chrMT": BASES})
    found = spliceanno.annotate(genome, write("a", gtf(EXONS, contig="MT")), rename_contigs="ucsc")
    assert set(rows(found["introns"], "chrom", "donor_dinucleotide")) == {("chrMT", "GT")}


def test_what_cannot_be_scored_is_counted_by_reason():
    start = EXONS[1][0]
    masked = BASES[: start - 60] + "NRY" * 10 + BASES[start - 30 :]
    genes = gtf(EXONS) + gtf(EXONS, "t2", contig="gone") + gtf(EXONS, "t3", strand=".")
    summary = spliceanno.annotate(fasta("g.fa", {"1": masked}), write("a.gtf", genes)).summary
    assert summary["annotation"]["contigs_missing"] == ["gone"]
    sites = summary["tracks"]["branchpoints"]
    assert sites["skipped"] == {"contig_not_in_genome": 2, "no_strand": 2, "unknown_bases": 1}
    assert (sites["read"], sites["scored"]) == (6, 1)


def test_the_wrong_build_is_refused_before_anything_is_written(cli):
    shifted = fasta("g.fa", {"19": "ACGTA" + chromosome()})
    cli("annotate", shifted, ANNOTATION, "-o", "out").fails_with("does not fit", "GT-AG")
    assert not Path("out").exists()
    assert cli("annotate", shifted, ANNOTATION, "-o", "out", "--no-build-check").code == 0


def test_a_right_genome_with_odd_introns_runs():
    odd = "".join(gtf([(1, 50 + n), (300 + n, 400)], f"odd{n}") for n in range(3))
    found = spliceanno.annotate(fasta("g.fa", {"1": BASES}), write("a.gtf", gtf(EXONS) + odd))
    assert found.summary["tracks"]["branchpoints"]["scored"] == 5


@pytest.mark.parametrize("strand", "+-")
def test_short_introns_at_a_contigs_edge_keep_their_sites_inside(strand):
    annotation = write("a.gtf", gtf([(1, 2), (28, 33), (64, 65)], strand=strand))
    found = spliceanno.annotate(fasta("g.fa", {"1": random_bases(65)}), annotation, min_score=0)
    assert list(found["branchpoints"]["start"]) == [*range(2, 27), *range(33, 63)]
    assert len(found["cassette_exons"]) == 1


def test_many_scaffolds():
    contigs = {f"s{number}": BASES[500:1800] for number in range(3000)}
    exons = [(1, EXONS[0][1] - 500), (EXONS[1][0] - 500, 1300)]
    genes = "".join(gtf(exons, contig=name) for name in contigs)
    found = spliceanno.annotate(fasta("g.fa", contigs), write("a.gtf", genes), min_score=1)
    assert list(found["branchpoints"]["chrom"]) == sorted(contigs)
    assert len(set(found["branchpoints"]["score"])) == 1


@pytest.mark.parametrize("width", [60, 3000])
def test_a_contig_is_read_in_pieces(monkeypatch, width):
    for module in (genome, genome_cache):
        monkeypatch.setattr(module, "PIECE", 1024)
    path = fasta("g.fa", {"1": BASES * 2}, width * 2)
    far = write("far.gtf", gtf([(a + 3000, b + 3000) for a, b in EXONS]))
    assert list(spliceanno.extract(far, path, exons=True)["sequence"]) == [
        BASES[EXONS[1][0] - 1 : EXONS[1][1]]
    ]


def test_coordinates_beyond_two_to_the_31():
    far = 60 * 72_000_000
    with open("g.fa", "wb") as sparse:  # only the lines that are read are written
        sparse.write(b">1\n" + b"N" * 60 + b"\nN")
        sparse.seek(3 + far // 60 * 61)
        sparse.write(fasta("near.fa", {"1": BASES}).read_bytes()[3:])
    write("g.fa.fai", f"1\t{far + 3000}\t3\t60\t61\n")
    moved = write("far.gtf", gtf([(a + far, b + far) for a, b in EXONS]))
    found = spliceanno.annotate("g.fa", moved, "out", bgzip=True)["branchpoints"]
    expected = spliceanno.annotate("near.fa", write("a.gtf", gtf(EXONS)))["branchpoints"]
    assert rows(found, "start", "score") == [
        (a + far, s) for a, s in rows(expected, "start", "score")
    ]
    assert Path("out/introns.bed.gz.csi").exists()


@pytest.fixture
def own_cache(monkeypatch):
    monkeypatch.setenv("SPLICEANNO_CACHE", "cache")
    write("g.gz", gzip.compress(clean()))
    return Path("cache")


@pytest.mark.parametrize("name", ["genome.fa", "genome.fa.fai", "contents.json"])
@pytest.mark.parametrize(
    "damage",
    [
        os.unlink,
        lambda path: os.truncate(path, 9),
        lambda path: write(path, path.read_bytes()[::-1]),
    ],
)
def test_a_damaged_cache_entry_is_rebuilt(own_cache, name, damage):
    sequences("g.gz")
    damage(next(own_cache.glob(f"genome-*/{name}")))
    assert sequences("g.gz") == EXPECTED


def test_a_cache_entry_stays_while_it_is_in_use(own_cache):
    in_use = genome.Genome.open("g.gz")
    os.utime("g.gz", (0, 0))
    assert sequences("g.gz") == EXPECTED
    assert in_use.fasta.exists()
    del in_use
    os.utime("g.gz", (1, 1))
    sequences("g.gz")
    assert len(list(own_cache.glob("genome-*/"))) == 1


def test_a_full_cache_loses_what_was_used_longest_ago_and_nothing_of_the_users(
    own_cache, monkeypatch
):
    monkeypatch.setenv("SPLICEANNO_CACHE_GB", "0.000008")  # two of these genomes
    (own_cache / "mine").mkdir(parents=True)
    folders = {}
    for name in "abac":
        if name not in folders:
            write(name, gzip.compress(clean()))
        folders[name] = genome.Genome.open(name).fasta.parent
    assert [folder.exists() for folder in folders.values()] == [True, False, True]
    assert (own_cache / "mine").exists()


@pytest.mark.parametrize(
    ("header", "more"),
    [("p", "Is_circular=true"), ("p", "genome=chloroplast"), ("Pt", ""), ("p x mitochondrion", "")],
)
def test_a_gene_may_run_past_the_end_of_a_circular_contig(header, more):
    contig = header.split()[0]
    genes = gff3(("region", 1, 3000, more or "."), contig=contig)
    genes += gtf([(2801, 2900), (3101, 3200)], contig=contig) + gtf(EXONS)
    found = spliceanno.annotate(fasta("g.fa", {"1": BASES, header: BASES}), write("a", genes))
    assert found.summary["tracks"]["introns"]["skipped"] == {"past_contig_end": 1}
    assert len(found["introns"]) == 2
