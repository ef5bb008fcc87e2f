import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import spliceanno
from helpers import ANNOTATION, GENOME, branchpoint_table, exon_labels, rows, write
from spliceanno import Feature, InputError, Predictor

ON_DEMO = {"genome": GENOME, "annotation": ANNOTATION}


def recorder(**attributes):
    """A predictor that keeps the examples of each fit."""

    class Recorder(Predictor):
        name, element, track, offsets = "recorder", "intron", "recorded", range(-50, -10)
        seen = []  # noqa: RUF012

        def fit(self, examples):
            self.seen.append(examples)

        def predict(self, batch):
            return np.full((len(batch), 40) if self.offsets else len(batch), 0.5)

    return type("Recorder", (Recorder,), attributes)


def read_by(plugin, labels, **options):
    plugin.seen.clear()
    spliceanno.train("recorder", labels, plugins=plugin, **options)
    return plugin.seen[0]


def test_a_trained_model_finds_the_planted_motif_and_runs_from_its_file(cli):
    table = branchpoint_table(count=1500)
    assert cli("train", "branchpoint-lrem", table, "-o", "m.model", "--species", "toy").code == 0
    summary = json.loads(cli("evaluate", "m.model", table, "--json").out)
    assert summary["rows"] == 375
    assert summary["metrics"]["top_1"] > 0.95
    assert summary["metrics"] == spliceanno.load_model("m.model").about["figures"]
    outcome = cli(
        "annotate", GENOME, ANNOTATION, "-o", "out", "-p", "m.model", "-p", "branchpoint-lrem"
    )
    assert "branchpoint-lrem (toy)" in outcome.err
    assert Path("out/branchpoints.m.bed").exists()


def test_training_sees_no_held_out_row_in_either_table():
    table = branchpoint_table()
    seen = read_by(recorder(), table, extra=table, hold_out="2")
    for batch in (seen.batch, seen.extra):
        assert set(batch.column("chrom")) == {"chr3", "chr4"}


def test_each_fold_is_fitted_without_its_chromosome():
    plugin = recorder()
    found = spliceanno.evaluate(
        "recorder",
        branchpoint_table(),
        plugins=plugin,
        folds=3,
        by_chromosome=True,
        always_train="chr4",
    )
    left_out = [
        {"chr1", "chr2", "chr3", "chr4"} - set(e.batch.column("chrom")) for e in plugin.seen
    ]
    assert sorted(map(sorted, left_out)) == [["chr1"], ["chr2"], ["chr3"]]
    assert found.summary["rows"] == 300


def test_the_figures_are_those_of_the_held_out_scores():
    found = spliceanno.evaluate(
        "branchpoint-linear",
        branchpoint_table(),
        folds=2,
        options={"branchpoint-linear": {"profiles": "ppt_profile"}},
    )
    labels, metrics = found.examples.labels, found.summary["metrics"]
    assert metrics["aupr"] == round(
        average_precision_score(labels.ravel(), found.scores.ravel()), 4
    )
    assert metrics["top_1"] == round(labels[np.arange(400), found.scores.argmax(1)].mean(), 4) < 0.9


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\t", ","),
        lambda text: text.replace("\t", ";").replace("\n", "\r\n"),
        lambda text: text.replace("\t", " \t "),
        lambda text: (
            "\ufeffMy sites, 2027\n\n" + text.upper().replace("CHR1", "chr1") + "\t\t\t\n\n"
        ),
        lambda text: "#" + text.lower(),
        lambda text: '"' + text.replace("\t", '","').replace("\n", '"\n"')[:-1],
        lambda text: text + text.splitlines()[0],
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(change):
    table = branchpoint_table()
    clean, found = (
        read_by(recorder(), path) for path in (table, write("t", change(table.read_text())))
    )
    assert np.array_equal(found.labels, clean.labels)
    assert np.array_equal(*(e.batch.window("acceptor", -70, 0) for e in (found, clean)))


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("chr1\ttrain\tACGT\t25", "offsets is '25'"),
        ("chr1\ttrain\tACGT\t-25", "before the sequence"),
        ("chr1\ttrain\tAC?T\t-2", "sequence is"),
        ("chr1\tholdout\tACGT\t-2", "split is"),
        ("chr1\ttrain\tACGT\t-2\t-3", "4 columns"),
    ],
)
def test_a_faulty_row_is_named(row, words):
    with pytest.raises(InputError, match=f"line 402: .*{words}"):
        read_by(recorder(), write("t", branchpoint_table().read_text() + row))


def test_a_feature_that_asks_for_more_than_the_table_holds_is_an_error():
    class Far(Feature):
        name, element, columns = "far", "intron", ("far",)

        def transform(self, batch):
            return batch.window("acceptor", -100, -99)

    with pytest.raises(InputError, match="feature 'far'.*30 nt beyond"):
        spliceanno.train("branchpoint-linear", branchpoint_table(), plugins=Far, features="far")


def test_a_bed_of_sites_labels_their_offsets_on_both_strands(demo, result):
    seen = read_by(recorder(), demo / "branchpoints.bed", **ON_DEMO)
    minus = seen.batch.column("strand") == "-"
    last = np.where(minus, seen.batch.column("start") + 1, seen.batch.column("end"))
    found = {(f"19:{last[r]}:{'+-'[int(minus[r])]}", c - 50) for r, c in np.argwhere(seen.labels)}
    expected = {
        site for site in rows(result["branchpoints"], "acceptor", "offset") if -50 <= site[1] < -10
    }
    # A site also labels any other splice site within reach of it.
    assert expected <= found
    assert len(found) < 1.3 * len(expected)


def test_a_bed_of_exons_gives_their_classes_and_one_counted_from_1_is_refused(result):
    plugin = recorder(element="exon", offsets=None, classes=("constitutive", "cassette"))
    labels = exon_labels(result)
    assert list(read_by(plugin, labels, **ON_DEMO).labels) == list(
        result["cassette_exons"]["skipped_in_annotation"]
    )
    lines = (line.split("\t") for line in labels.read_text().splitlines(keepends=True))
    write(labels, "".join("\t".join([c, str(int(start) + 1), *rest]) for c, start, *rest in lines))
    with pytest.raises(InputError, match="count from 0"):
        read_by(plugin, labels, **ON_DEMO)


def test_evaluate_shows_what_a_feature_adds(result):
    skipped = {
        (a, b)
        for a, b, y in rows(result["cassette_exons"], "start", "end", "skipped_in_annotation")
        if y
    }

    class Oracle(Feature):
        name, element, columns = "oracle", "exon", ("oracle",)

        def transform(self, batch):
            return np.array(
                [
                    [p in skipped]
                    for p in zip(batch.column("start"), batch.column("end"), strict=True)
                ]
            )

    options = {
        "plugins": Oracle,
        "features": "oracle",
        "options": {"cassette-net": {"networks": 1}},
    }
    summary = spliceanno.evaluate(
        "cassette-net", exon_labels(result), folds=2, **ON_DEMO, **options
    ).summary
    assert summary["metrics"]["auc"] > summary["metrics_without"]["auc"] + 0.05
