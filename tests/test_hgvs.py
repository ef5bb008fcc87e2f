"""Typed variants, on a transcript small enough to count through by eye."""

import pytest

import spliceanno
from helpers import ANNOTATION, GENOME, fasta, gtf, random_bases, reverse_complement, rows, write
from spliceanno.inputs.hgvs import Hgvs
from spliceanno.inputs.reference import open_reference

LENGTH = 900
EXONS, CDS = [(101, 200), (401, 500), (701, 800)], [(151, 200), (401, 500), (701, 730)]
BASES = random_bases(LENGTH, 5)
BASES = (
    BASES[:200]
    + "GT"
    + BASES[202:398]
    + "AG"
    + BASES[400:500]
    + "GT"
    + BASES[502:698]
    + "AG"
    + BASES[700:]
)
PLACES = {"1": 151, "-1": 150, "-60": 91, "50": 200, "50+2": 202, "51-25": 376, "51": 401}
PLACES |= {"150+7": 507, "180": 730, "*1": 731, "*70": 800}


@pytest.fixture(params="+-")
def files(request):
    minus = request.param == "-"

    def placed(parts):
        return sorted((LENGTH + 1 - b, LENGTH + 1 - a) for a, b in parts) if minus else parts

    names = {"transcript": "NM_5.2", "strand": request.param, "more": ' gene_name "ABC";'}
    genes = gtf(placed(EXONS), **names) + gtf(placed(CDS), kind="CDS", **names)
    genome = fasta("g.fa", {"1": reverse_complement(BASES) if minus else BASES})
    return genome, write("g.gtf", genes), minus


def edited(files, text):
    """The transcript's strand, with the allele written in."""
    genome, genes, minus = files
    _, position, ref, alt = Hgvs(open_reference(genome, genes)).allele(text)
    bases = reverse_complement(BASES) if minus else BASES
    assert bases[position - 1 :].startswith(ref)
    bases = bases[: position - 1] + alt + bases[position - 1 + len(ref) :]
    return reverse_complement(bases) if minus else bases


def test_positions_are_read_and_written_as_hgvs_counts_them(files):
    typed = []
    for place, at in PLACES.items():
        new = "AC"[BASES[at - 1] == "A"]
        typed.append(f"ABC:c.{place}{BASES[at - 1]}>{new}")
        assert edited(files, typed[-1]) == BASES[: at - 1] + new + BASES[at:]
    found = spliceanno.score_variants(*files[:2], typed, predictor="splice-risk")["variants"]
    for text, place in zip(typed, PLACES, strict=True):
        assert f"c.{place}" in [p.split(":")[2] for i, p in rows(found, "id", "place") if i == text]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("NM_5.1:c.51-26_51-24del", BASES[:374] + BASES[377:]),
        ("abc c.51-26_-24del3", BASES[:374] + BASES[377:]),
        ("NM_5(ABC):c.50+3_+4delinsTTT", BASES[:202] + "TTT" + BASES[204:]),
        ("ABC:c.52_53insGA", BASES[:402] + "GA" + BASES[402:]),
        ("ABC:c.52_54dup", BASES[:404] + BASES[401:]),
        ("ABC:c.52_55inv", BASES[:401] + reverse_complement(BASES[401:405]) + BASES[405:]),
        ("ABC:n.1del", BASES[:100] + BASES[101:]),
    ],
    ids=lambda value: value[:28],
)
def test_every_kind_of_change(files, text, expected):
    assert edited(files, text) == expected


def test_what_does_not_fit_names_the_cause(cli, files):
    wrong = "AC"[BASES[150] == "A"]
    cases = {
        f"ABC:c.1{wrong}>G": "the genome has",
        "ABC:c.52-25del": "no exon starts at c.52",
        "ABC:c.181del": "no base 181",
        "XYZ:c.1del": "no spliced transcript or gene XYZ",
        "NM_6(ABC):c.1del": "write only ABC",
        "ABC:p.Arg2Ter": "it is not HGVS",
    }
    for text, words in cases.items():
        cli("variants", *files[:2], text).fails_with(words, code=2)
    cli("variants", *files[:2], write("list", "ABC:c.1del\n\nABC:c.0del\n")).fails_with("line 3")


def test_a_gene_whose_transcripts_count_differently_is_ambiguous(cli, files):
    if not files[2]:
        other = {"transcript": "NM_6", "more": ' gene_name "ABC";'}
        exons, cds = ([parts[0], (404, 500), parts[2]] for parts in (EXONS, CDS))
        more = gtf(exons, **other) + gtf(cds, kind="CDS", **other)
        genes = write("two.gtf", files[1].read_text() + more)
        cli("variants", files[0], genes, "ABC:c.55del").fails_with("NM_5.2", "NM_6", code=2)
        tagged = write(
            "mane.gtf", files[1].read_text() + more.replace(";\n", '; tag "MANE_Select";\n')
        )
        assert "\n1\t407\t" in cli("variants", files[0], tagged, "ABC:c.55del").out


def test_all_forms_agree_as_arguments_and_as_lines(cli):
    forms = ["LDLR:c.191-26A>G", "chr19-11102638-A-G", "19:11,102,638 A>G", "19:g.11102638A>G"]
    listed = write("list.txt", "variant\r\n" + "\r\n\r\n".join(forms))
    typed, read = (cli("variants", GENOME, ANNOTATION, *given).out for given in (forms, [listed]))
    records = [line.split("\t") for line in typed.splitlines() if line[0] != "#"]
    assert typed == read
    assert len(records) == 4
    assert len({(record[1], *record[3:]) for record in records}) == 1
