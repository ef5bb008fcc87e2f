import json
import os
import re
import sys
import zipfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyBigWig
import pytest

import spliceanno
from helpers import (
    ANNOTATION,
    GENOME,
    ROOT,
    chromosome,
    exon_batch,
    exon_labels,
    fasta,
    gtf,
    many_tasks,
    read_tsv,
    rows,
    small_gene,
    tool,
    write,
)
from spliceanno import PAD, A, C, Feature, G, InputError, PluginError, Predictor, T, UsageError
from spliceanno.contract import model_file
from spliceanno.contract.plugin import Plugin
from spliceanno.contract.registry import Registry
from spliceanno.testing import check_plugin


def feature(transform, **attributes):
    defaults = {"name": "mine", "element": "intron", "columns": ("mine",)}
    return type(
        "Mine", (Feature,), defaults | {"transform": lambda _, b: transform(b)} | attributes
    )


@pytest.mark.parametrize("plugin", Registry().classes(Plugin), ids=lambda plugin: plugin.name)
def test_bundled_plugins_keep_the_contract(plugin):
    check_plugin(plugin)


@pytest.mark.parametrize(
    ("transform", "step"),
    [
        (lambda batch: batch.length, "real elements"),
        (lambda batch: np.random.default_rng().random((len(batch), 1)), "a second call"),
        (lambda batch: batch.length[:, None] - batch.length.mean(), "smaller batches"),
        (lambda batch: np.arange(4)[batch.window("donor", 0, 1)], "N bases"),
        (lambda batch: np.arange(5)[batch.window("donor", 9, 10, clip=True)], "short elements"),
        (lambda batch: np.array([[length] for length in batch.length]), "an empty batch"),
    ],
)
def test_the_conformance_check_finds_each_fault(transform, step):
    with pytest.raises(AssertionError, match=f"mine fails on {step}"):
        check_plugin(feature(transform))


def test_every_bundled_feature_runs_without_the_model_that_it_belongs_to():
    names = Registry().names(Feature)
    found = spliceanno.annotate(
        GENOME, ANNOTATION, predictors="branchpoint-net", features=names, gene="EPOR"
    )
    columns = {*found["introns"].columns, *found["exons"].columns}
    assert {column for plugin in Registry().classes(Feature) for column in plugin.columns} < columns


@pytest.mark.parametrize("name", Registry().names(Plugin))
def test_every_bundled_column_is_described(cli, name):
    found = spliceanno.describe_plugin(name)
    assert found["columns"] or found["vcf_fields"]
    assert all(len(text.split()) > 2 for text in (found["columns"] | found["vcf_fields"]).values())
    assert all(text in cli("plugins", name).out for text in list(found["columns"].values())[:2])


def test_windows_are_clipped_or_genomic():
    batch = exon_batch([("CAG", "GT", "TAC")])
    assert batch.window("acceptor", -2, 3).tolist() == [[A, G, G, T, T]]
    assert batch.window("acceptor", -2, 3, clip=True).tolist() == [[PAD, PAD, G, T, PAD]]
    assert batch.window("donor", -1, 3).tolist() == [[T, T, A, C]]
    assert batch.window("donor", 5, 7, clip=True).tolist() == [[PAD, PAD]]
    with pytest.raises(InputError, match="1 nt beyond"):
        batch.window("donor", 0, 4)
    with pytest.raises(InputError, match="no 'chrom'"):
        batch.column("chrom")


@pytest.mark.parametrize(
    ("plugin", "words"),
    [
        (feature(lambda batch: batch.length), "shape"),
        (feature(lambda batch: np.full((len(batch), 1), np.nan)), "NaN"),
        (feature(lambda batch: 1 / 0), "ZeroDivisionError"),
        (feature(lambda batch: batch.window("donor", 0, 1).fill(0)), "read-only"),
        (feature(len, columns="mine"), "`columns`"),
        (feature(len, columns=("score",)), "has a column 'score'"),
    ],
)
def test_a_fault_names_the_plugin(plugin, words):
    with pytest.raises(PluginError, match=f"feature 'mine'.*{words}"):
        spliceanno.annotate(GENOME, ANNOTATION, plugins=plugin, features="mine")


def test_a_name_clash_names_both_and_stops_only_runs_that_use_it():
    twin = feature(len, name="flank_gc")
    with pytest.raises(PluginError, match="spliceanno and .* both offer feature 'flank_gc'"):
        spliceanno.annotate(GENOME, ANNOTATION, plugins=twin, features="flank_gc")
    assert len(spliceanno.annotate(GENOME, ANNOTATION, plugins=twin)["introns"]) > 0


def test_a_shared_feature_is_computed_once_per_batch():
    calls = []
    counted = feature(lambda batch: calls.append(1) or batch.length[:, None])

    def predictor(name):
        predict = lambda self, batch: 1 / self.feature_values(batch)[:, 0]  # noqa: E731
        attributes = {"name": name, "element": "intron", "track": name, "predict": predict}
        return type(name, (Predictor,), attributes | {"feature_names": ("mine",)})

    plugins = [counted, predictor("one"), predictor("two")]
    found = spliceanno.annotate(
        GENOME, ANNOTATION, plugins=plugins, predictors=["one", "two"], features="mine"
    )
    assert calls == [1]
    assert list(found["two"]["mine"]) == list(found["introns"]["end"] - found["introns"]["start"])


def test_a_predictor_brings_its_own_window():
    class Distal(Predictor):
        name, element, track, offsets = "distal", "intron", "distal", range(-300, -200)

        def predict(self, batch):
            return (batch.window("acceptor", -300, -200, clip=True) == A) / 2

    found = spliceanno.annotate(GENOME, ANNOTATION, plugins=Distal, predictors="distal")
    assert {chromosome()[a] + s for a, s in rows(found["distal"], "start", "strand")} >= {
        "A+",
        "T-",
    }
    assert (found["distal"]["offset"].min(), found["distal"]["offset"].max()) == (-300, -201)
    assert found.summary["tracks"]["distal"]["skipped"]["intron_too_short_for_model"] > 0


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment of a user who has the example packages, and a broken one."""
    site = tmp_path_factory.mktemp("site")
    packages = [path.parent for path in ROOT.glob("examples/*/pyproject.toml")]
    flags = ["--no-deps", "--no-build-isolation", "--no-index", "--target", site]
    tool(sys.executable, "-m", "pip", "install", *flags, *packages)
    (info := site / "broken-1.dist-info").mkdir()
    write(info / "METADATA", "Name: broken\nVersion: 1\n")
    write(info / "entry_points.txt", "[spliceanno]\nbroken = no_such_module\n")
    return os.environ | {"PYTHONPATH": str(site)}


def test_installed_plugins_are_listed_and_a_broken_one_is_reported(installed):
    listed = json.loads(tool("spliceanno", "plugins", "--json", env=installed).stdout)
    by_name = {row["name"]: row for row in listed}
    assert (by_name["conservation"]["package"], by_name["donor-strength"]["version"]) == (
        "spliceanno-conservation",
        "1.0.0",
    )
    assert "no_such_module" in by_name["broken"]["description"]


def test_the_example_packages_run_on_several_workers(installed):
    bases, exons = small_gene()
    signal = pyBigWig.open("phylop.bw", "w")
    signal.addHeader([(f"c{number}", 3000) for number in range(8)])
    for number in range(8):
        signal.addEntries([f"c{number}"], [0], ends=[exons[1][0] + 40], values=[3.0 * number])
    signal.close()
    config = write("run.yaml", "options:\n  conservation:\n    bigwig: phylop.bw\n")
    arguments = ["-p", "donor-strength", "-f", "conservation", "--format", "tsv", "--threads", 2]
    tool(
        "spliceanno",
        "annotate",
        *many_tasks(),
        "-o",
        "out",
        *arguments,
        "--config",
        config,
        env=installed,
    )
    # 41 of the exon's 123 bases have a value.
    assert [float(row["conservation"]) for row in read_tsv("out/exons.tsv")] == list(range(8))
    donor = bases[exons[0][1] - 3 : exons[0][1] + 6]
    matches = sum(map(str.__eq__, donor, "CAGGTAAGT"))
    assert float(read_tsv("out/donors.tsv")[0]["score"]) == pytest.approx(matches / 9, abs=1e-5)
    check = "import spliceanno.testing as t, spliceanno_splice_sites as s\n"
    check += "t.check_plugin(s.DonorStrength)"
    tool(sys.executable, "-c", check, env=installed)


def test_the_example_of_a_text_column(installed):
    bases, exons = small_gene()
    genes = gtf(exons) + gtf([(exons[0][1] - 9, exons[0][1]), *exons[1:]], kind="CDS")
    genes += gtf([(1, 50), (101, 150)], "t2", "g2")
    inputs = fasta("g.fa", {"1": bases}), write("a", genes)
    run = ["--stdout", "introns", "--format", "tsv", "-f", "split_codon", "--no-build-check"]
    write("introns", tool("spliceanno", "annotate", *inputs, *run, env=installed).stdout)
    # Ten coding bases, then 123: each intron follows the first base of a codon.
    expected = [f"{bases[a[1] - 1]}|{bases[b[0] - 1 : b[0] + 1]}" for a, b in pairwise(exons)]
    assert [row["split_codon"] for row in read_tsv("introns")] == ["", *expected]


def test_the_example_of_a_forest_scores_a_vcf(installed, result):
    on_demo = ["--genome", GENOME, "--annotation", ANNOTATION]
    tool(
        "spliceanno",
        "train",
        "forest",
        exon_labels(result),
        *on_demo,
        "-o",
        "f.model",
        env=installed,
    )
    header = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    places = (11_102_638, 11_102_500)  # a branch base of LDLR, and one far from it
    vcf = header + "".join(f"19\t{at}\t.\t{chromosome()[at - 1]}\tG\t.\t.\t.\n" for at in places)
    command = ["variants", GENOME, ANNOTATION, write("in.vcf", vcf), "-p", "f.model"]
    branch, far = tool("spliceanno", *command, env=installed).stdout.splitlines()[-2:]
    assert abs(float(re.search("FOREST_DELTA=([^;]+)", branch)[1])) > 0.01
    assert far.endswith("\t.")
    check = (
        "from spliceanno.testing import *; import spliceanno_forest as f, spliceanno_codons as c\n"
    )
    check += "for plugin in (f.Forest, f.BranchpointSummary, c.SplitCodon): check_plugin(plugin)"
    tool(sys.executable, "-c", check, env=installed)


def rewritten(change):
    """A copy of a model file, with its header changed."""
    with (
        zipfile.ZipFile(ROOT / "tests/data/format-1.model") as old,
        zipfile.ZipFile("m", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == "model.json" else old.read(name))
    return Path("m")


def test_a_model_file_of_format_1_opens_and_scores_as_it_did():
    found = spliceanno.predict(
        small_gene()[0][:1564], ROOT / "tests/data/format-1.model", min_score=1
    )
    assert rows(found, "offset", "score") == [(-21, 0.54839)]


def test_a_model_names_the_plugin_that_it_needs():
    model = rewritten(
        lambda text: text.replace(b'"branchpoint-linear"', b'"x"').replace(
            b'"spliceanno"', b'"x-tools"'
        )
    )
    with pytest.raises(UsageError, match="needs the plugin x-tools. Install it"):
        spliceanno.load_model(model)


def test_a_newer_a_damaged_or_an_oversized_model_is_refused(monkeypatch):
    with pytest.raises(InputError, match="format 99.*Upgrade"):
        spliceanno.load_model(
            rewritten(lambda text: text.replace(b'_version": 1', b'_version": 99'))
        )
    whole = (ROOT / "tests/data/format-1.model").read_bytes()
    for damaged in (b"", whole[:-100], whole[:3000] + b"????" + whole[3004:]):
        with pytest.raises(InputError, match="damaged"):
            spliceanno.load_model(write("m", damaged))
    monkeypatch.setattr(model_file, "LARGEST_MODEL", 1000)
    with pytest.raises(InputError, match="limit"):
        spliceanno.load_model(write("m", whole))


def test_a_pickle_in_a_model_file_is_not_loaded():
    model = rewritten(lambda text: text.replace(b'"bias_"', b'"bias_", "trap_"'))
    with zipfile.ZipFile(model, "a") as archive, archive.open("predictor/trap_.npy", "w") as member:
        np.save(member, np.array([{}], object), allow_pickle=True)
    with pytest.raises(InputError, match="allow_pickle"):
        spliceanno.load_model(model)
