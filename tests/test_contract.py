"""What plugins can do, each ability through the public interface."""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pyBigWig
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import spliceanno
from helpers import (
    ANNOTATION,
    GENOME,
    exon_batch,
    exon_labels,
    fasta,
    files_of,
    gtf,
    intron_batch,
    many_tasks,
    random_bases,
    read_tsv,
    reverse_complement,
    rows,
    small_gene,
    write,
)
from spliceanno import (
    A,
    Column,
    Comparison,
    EstimatorPredictor,
    Examples,
    Feature,
    G,
    InputError,
    PluginError,
    Predictor,
    UsageError,
)
from spliceanno.contract.plugin import digest
from spliceanno.testing import check_plugin

BASES, EXONS = small_gene()
ON_DEMO = {"genome": GENOME, "annotation": ANNOTATION}
VCF = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"


def predictor(predict, element="intron", **attributes):
    own = {"name": "mine", "element": element, "track": "mine"}
    return type(
        "Mine",
        (Predictor,),
        own | {"predict": lambda self, batch: predict(self, batch)} | attributes,
    )


def on_gene(plugin, output=None, minus=False, **options):
    exons = [(3001 - b, 3001 - a) for a, b in EXONS] if minus else EXONS
    genome = fasta("g.fa", {"1": reverse_complement(BASES) if minus else BASES})
    genes = write("a", gtf(exons, strand="+-"[minus]))
    return spliceanno.annotate(genome, genes, output, plugins=plugin, predictors="mine", **options)


class Typed(Predictor):
    name, element, track, score_range = "mine", "intron", "mine", (-2000, 0)
    score_description = "Minus the length, in nt"
    columns = (Column("size", str, "In a word"), Column("short", int, 'The "length", if under 800'))

    def predict(self, batch):
        is_short = batch.length < 800
        size = np.where(is_short, "=short", None)
        return {
            "score": -batch.length,
            "size": size,
            "short": np.where(is_short, batch.length, np.nan),
        }


@pytest.mark.usefixtures("big_files")
def test_text_whole_numbers_missing_values_and_a_score_that_is_no_probability():
    found = on_gene(Typed, "out", formats="tsv,bed,gff3,bigbed")
    assert rows(found["mine"], "score", "size", "short") == [
        (-964, None, None),
        (-704, "=short", 704),
    ]
    assert [(row["size"], row["short"]) for row in read_tsv("out/mine.tsv")] == [
        ("", ""),
        ("%3Dshort", "704"),
    ]
    assert [line.split()[4] for line in Path("out/mine.bed").read_text().splitlines()] == [
        "518",
        "648",
    ]
    declared = pyBigWig.open("out/mine.bb").SQL().decode()
    assert 'double exact_score; "Minus the length, in nt"' in declared
    assert "bigint short; \"The 'length', if under 800\"" in declared
    check_plugin(Typed)


@pytest.mark.parametrize("minus", [False, True])
@pytest.mark.parametrize(
    ("element", "attributes", "read", "stretches"),
    [
        (
            "intron",
            {"anchor": "donor", "offsets": range(-3, 6)},
            ("donor", -3, 6),
            [(597, 606), (1684, 1693)],
        ),
        ("exon", {"offsets": range(-5, 9)}, ("acceptor", -5, 9), [(1559, 1573)]),
        ("exon", {"scores_per": "base"}, None, [(1564, 1687)]),
    ],
)
def test_scores_per_position(element, attributes, read, stretches, minus):
    def is_g(_, batch):
        return (batch.window(*read) if read else batch.sequences().codes) == G

    plugin = predictor(is_g, element, **attributes)
    found = on_gene(plugin, minus=minus)["mine"]
    expected = [at for start, stop in stretches for at in range(start, stop) if BASES[at] == "G"]
    assert sorted(2999 - found["start"] if minus else found["start"]) == expected
    assert set(found["base"]) == {"G"}
    check_plugin(plugin)


def test_per_base_labels_come_from_a_bed_of_sites(result):
    def is_a(_, batch):
        return batch.sequences().codes == A

    plugin = predictor(is_a, "exon", scores_per="base", fit=lambda self, examples: None)
    sites = spliceanno.annotate(
        GENOME, ANNOTATION, plugins=predictor(is_a, "exon", scores_per="base"), predictors="mine"
    )["mine"]
    bed = "".join(f"19\t{a}\t{a + 1}\t.\t0\t{s}\n" for a, s in rows(sites, "start", "strand"))
    found = spliceanno.evaluate("mine", write("s.bed", bed), plugins=plugin, folds=2, **ON_DEMO)
    assert found.summary["metrics"]["top_1"] > 0.99


def test_a_needed_predictor_runs_once_also_across_kinds_of_element():
    scored = []

    def count(_, batch):
        scored.extend(batch.column("end"))
        return batch.window("acceptor", -30, 0, clip=True) == A

    def upstream(self, batch):
        return self.needed_scores("sites", batch.upstream).mean(axis=1)

    sites = predictor(count, name="counter", track="sites", offsets=range(-30, 0))
    exons = predictor(upstream, "exon", needs=("sites",))
    files = fasta("g.fa", {"1": BASES}), write("a", gtf(EXONS))
    found = spliceanno.annotate(*files, plugins=[sites, exons], predictors=["mine", "counter"])
    assert sorted(scored) == [1564, 2391]
    assert found["mine"]["score"][0] == pytest.approx(BASES[1534:1564].count("A") / 30, abs=1e-5)


def test_a_wrong_kind_of_batch_and_a_circle_of_needs_are_errors():
    def wrong(self, batch):
        return self.needed_scores("branchpoints", batch)[:, 0]

    with pytest.raises(PluginError, match="takes introns, and was given exons"):
        on_gene(predictor(wrong, "exon", needs=("branchpoints",)))
    with pytest.raises(PluginError, match="needs itself"):
        on_gene([predictor(len, needs=("other",)), predictor(len, name="other", needs=("mine",))])


class Adapting(Predictor):
    name, element, track = "mine", "intron", "mine"

    def adapt(self, sample):
        self.longest_ = sample.introns.length.max()
        self.about["decision"] = {"reason": f"the longest intron has {self.longest_} nt"}
        return self

    def predict(self, batch):
        return np.minimum(batch.length / self.longest_, 1)


def test_what_is_learnt_from_the_genome_reaches_workers_and_later_runs():
    options = {"plugins": Adapting, "formats": "tsv"}
    found = spliceanno.annotate(*many_tasks(), "out", predictors="mine", threads=2, **options)
    assert set(found["mine"]["score"]) == {1, round(704 / 964, 5)}
    assert "964 nt" in found.summary["models"][0]["decision"]["reason"]
    again = spliceanno.annotate(GENOME, ANNOTATION, predictors="out/mine.model", **options)["mine"]
    assert list(again["score"] < 1) == list(again["end"] - again["start"] < 964)


def test_a_selection_does_not_change_what_is_learnt():
    whole, part = (
        set(
            rows(
                spliceanno.annotate(GENOME, ANNOTATION, plugins=Adapting, predictors="mine", **s)[
                    "mine"
                ],
                "start",
                "end",
                "score",
            )
        )
        for s in ({}, {"gene": "EPOR"})
    )
    assert set() < part < whole
    check_plugin(Adapting)


def variants_with(plugin, places, **options):
    records = "".join(
        f"1\t{at + 1}\t.\t{BASES[at]}\t{'AC'[BASES[at] == 'A']}\t.\t.\t.\n" for at in places
    )
    files = fasta("g.fa", {"1": BASES}), write("a", gtf(EXONS)), write("in.vcf", VCF + records)
    return spliceanno.score_variants(*files, "out.vcf", plugins=plugin, predictor="mine", **options)


def test_reach_follows_from_what_features_and_neighbours_read():
    class Far(Feature):
        name, element, columns = "far", "exon", ("far",)

        def transform(self, batch):
            windows = (
                batch.window("acceptor", -300, -290),
                batch.downstream.downstream.window("acceptor", 0, 10),
            )
            return (np.hstack(windows) == A).mean(axis=1, keepdims=True)

    plugin = predictor(
        lambda self, batch: self.feature_values(batch)[:, 0], "exon", feature_names=("far",)
    )
    found = variants_with([Far, plugin], range(3000))["variants"]
    assert list(found["start"]) == [*range(1264, 1274), *range(2391, 2401)]
    assert list(found["delta"]) == [-0.05 if BASES[at] == "A" else 0.05 for at in found["start"]]
    assert "MINE_DELTA=0.05;MINE_DETAILS=A|g1|t1|1:1565-1687|+|0.05|" in Path("out.vcf").read_text()


def test_a_window_that_turns_out_wider_is_an_error_and_not_a_silent_miss():
    def moody(_, batch):
        return (batch.window("acceptor", -9 if len(batch) == 2 else -50, 0) == A).mean(axis=1)

    with pytest.raises(PluginError, match="Declare the widest as `context`"):
        variants_with(predictor(moody), [1560])


def test_a_plugin_gives_its_own_fields():
    class Broken(Comparison):
        columns = (
            Column("broken", int, 'Whether the "GT" is gone'),
            Column("how", str, "In words"),
        )
        fields, details = {"BROKEN": "broken", "HOW": "how"}, "BREAKS"

        def compare(self, change):
            return {"broken": change.alters("donor"), "how": ["a; b"] * len(change)}

    plugin = predictor(lambda _, batch: batch.window("donor", 0, 3)[:, 0] == G, comparison=Broken)
    variants_with(plugin, [600, 602])
    text = Path("out.vcf").read_text()
    assert re.findall(r"BROKEN=(\d);HOW=([^;]+)", text) == [("1", "a%3B%20b"), ("0", "a%3B%20b")]
    assert 'ID=BROKEN,Number=A,Type=Integer,Description="Whether the \\"GT\\" is gone"' in text


def test_a_third_partys_default_does_not_take_over_and_its_branchpoints_get_bp_loss():
    def is_a(_, batch):
        return batch.window("acceptor", -40, 0, clip=True) == A

    plugin = predictor(is_a, name="aaa", track="branchpoints", offsets=range(-40, 0), default=True)
    files = GENOME, ANNOTATION, write("in.vcf", VCF + "19\t11102638\t.\tA\tG\t.\t.\t.\n")
    assert (
        spliceanno.score_variants(*files, plugins=plugin).summary["predictor"] == "branchpoint-net"
    )
    assert (
        "loss"
        in spliceanno.score_variants(*files, plugins=plugin, predictor="aaa")["variants"].columns
    )


def wrapping(make, **attributes):
    own = {"name": "mine", "element": "exon", "track": "mine", "feature_names": ("exon_size",)}
    return type("Mine", (EstimatorPredictor,), own | {"estimator": lambda _: make()} | attributes)


def graded_table(count=60):
    random = np.random.default_rng(0)
    lengths, grades, weights = (
        random.integers(9, 99, count),
        random.random(count).round(2),
        random.integers(1, 5, count),
    )
    lines = (
        f"ACAG\t{random_bases(n)}\tGTAA\t{g}\t{w}\n"
        for n, g, w in zip(lengths, grades, weights, strict=True)
    )
    inputs = np.column_stack([np.log(lengths), lengths % 3 == 0, np.minimum(lengths, 60)])
    return (
        write("t", "upstream\texon\tdownstream\tlabel\tweight\n" + "".join(lines)),
        inputs,
        grades,
        weights,
    )


def test_a_pipeline_learns_graded_and_weighted_labels_as_scikit_learn_does():
    table, inputs, grades, weights = graded_table()
    plugin = wrapping(lambda: make_pipeline(StandardScaler(), LinearRegression()))
    spliceanno.train("mine", table, "m.model", plugins=plugin)
    expected = LinearRegression().fit(inputs, grades, weights).predict(inputs)
    np.testing.assert_allclose(
        spliceanno.evaluate("m.model", table, plugins=plugin).scores, expected
    )


@pytest.mark.parametrize("make", [LogisticRegression, HistGradientBoostingClassifier])
def test_classifiers_keep_the_contract(make):
    check_plugin(wrapping(make))
    spliceanno.train("mine", graded_table()[0], "m.model", plugins=wrapping(make))


def test_an_estimator_may_hold_no_code_that_its_plugin_has_not_named():
    def make():
        return make_pipeline(
            FunctionTransformer(np.copy, inverse_func=os.getcwd, check_inverse=False),
            LinearRegression(),
        )

    trusting = wrapping(make, trusted_types=("posix.getcwd", "numpy.copy"))
    spliceanno.train("mine", graded_table()[0], "m.model", plugins=trusting)
    with pytest.raises(InputError, match="getcwd"):
        spliceanno.load_model("m.model", plugins=wrapping(make))


class Motifs(Feature):
    name, element, columns, file_options = "motifs", "exon", ("motifs",), ("list",)

    def __init__(self, list):
        self.count = len(Path(list).read_text().split())

    def transform(self, batch):
        return batch.length[:, None] % self.count


def test_an_outside_file_is_found_again_and_must_not_change(result, monkeypatch):
    Path("project").mkdir()
    options = {
        "motifs": {"list": write("project/motifs.txt", "GAAGAA TTTT")},
        "cassette-net": {"networks": 1},
    }
    given = {"plugins": Motifs, "features": "motifs", "options": options}
    spliceanno.train("cassette-net", exon_labels(result), "project/m.model", **ON_DEMO, **given)
    model = Path(shutil.move("project", "moved"), "m.model").absolute()
    monkeypatch.chdir(model.parent.parent.parent)
    assert spliceanno.load_model(model, plugins=Motifs).features[-1].count == 2
    write(model.with_name("motifs.txt"), "GAAGAA TTTA")
    with pytest.raises(InputError, match="motifs.txt has changed"):
        spliceanno.load_model(model, plugins=Motifs)


def test_nan_is_allowed_for_what_is_unscorable():
    def skip_long(_, batch):
        return {"long": batch.length > 800}

    found = on_gene(
        predictor(lambda _, b: np.where(b.length > 800, np.nan, 0.5), unscorable=skip_long)
    )
    assert (len(found["mine"]), found.summary["tracks"]["mine"]["skipped"]) == (1, {"long": 1})


class OwnNames(Predictor):
    name, element, track, classes = "mine", "intron", "mine", ("low", "high")

    def __init__(self, state=0.3):
        self.state = self.options = self.digest = self.kind = self.reach = state
        self.threshold = 0.2

    def predict(self, batch):
        return np.full(len(batch), self.state)


def test_an_instance_runs_whatever_it_calls_its_attributes_and_colours_turn_at_its_threshold():
    for state in (0.19, 0.21):
        spliceanno.annotate(*many_tasks(), f"{state}", predictors=OwnNames(state), threads=2)
        red, _, blue = map(int, Path(f"{state}/mine.bed").read_text().split()[8].split(","))
        assert (red > blue) == (state > 0.2)
    assert json.loads(files_of("0.21")["summary.json"])["models"][0]["options"] == {"state": 0.21}


def test_refitting_a_feature_changes_its_values():
    class Share(Feature):
        name, element, columns = "share", "intron", ("share",)

        def fit(self, examples):
            self.share_ = examples.labels.mean()

        def transform(self, batch):
            return np.full((len(batch), 1), self.share_)

    feature, batch = Share(), intron_batch(["GTAG", "GTCAG"])
    for labels, expected in (([True, False], 0.5), ([True, True], 1)):
        feature.fit(Examples(batch, np.array(labels)))
        assert batch.values(feature)[0, 0] == expected


def test_a_trained_model_refuses_a_training_option_and_its_checksum_has_its_threshold():
    with pytest.raises(UsageError, match="option of training"):
        spliceanno.load_model("cassette-svm", options={"cassette-svm": {"costs": 3}})
    model = spliceanno.load_model("cassette-svm")
    before, model.threshold = digest(model), 0.9
    assert digest(model) != before


def test_random_folds_get_the_extra_rows_that_they_do_not_test():
    seen = []
    plugin = predictor(
        lambda _, b: b.length / 100,
        "exon",
        fit=lambda _, examples: seen.append(len(examples.extra)),
    )
    lines = [
        f"chr1\t{random_bases(30, n)}\t{random_bases(20, -n % 999)}\tGT\t{n % 2}\n"
        for n in range(130)
    ]
    header = "chrom\tupstream\texon\tdownstream\tlabel\n"
    labels, extra = write("t", header + "".join(lines[:100])), write("e", header + "".join(lines))
    spliceanno.evaluate("mine", labels, extra=extra, folds=2, plugins=plugin)
    assert seen == [80, 80]


def test_the_log_tells_a_users_model_from_the_bundled_one(cli):
    spliceanno.load_model("branchpoint-lrem").save("copy.model")
    logs = [
        cli("predict", write("i.fa", ">a\nACGT\n"), "-p", p).err
        for p in ("copy.model", "branchpoint-lrem")
    ]
    assert ["from copy.model" in log for log in logs] == [True, False]


def test_a_model_keeps_the_predictors_that_it_was_trained_with():
    class Stacked(Predictor):
        name, element, track, needs = "mine", "exon", "mine", ("branchpoint-lrem",)

        def predict(self, batch):
            return np.nanmax(self.needed_scores("branchpoint-lrem", batch.upstream), axis=1)

    model = spliceanno.load_model("mine", plugins=Stacked)
    model.needed("branchpoint-lrem").bias_ = model.needed("branchpoint-lrem").bias_ + 50
    model.save("m.model")
    batch = exon_batch([(BASES[1400:1564], BASES[1564:1687], "GT")])
    assert spliceanno.load_model("m.model", plugins=Stacked).predict(batch) == pytest.approx([1])


def test_the_engine_names_no_model():
    package = Path(spliceanno.__file__).parent
    files = [
        p for p in package.rglob("*.*") if p.suffix in (".py", ".html") and p.parent.name != "cli"
    ]
    naming = [p.name for p in files if re.search("(?i)branch.?point|cassette|BP_", p.read_text())]
    assert len(files) > 50
    assert set(naming) <= {"demo.py"}
