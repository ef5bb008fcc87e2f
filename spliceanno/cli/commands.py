"""The commands. Each imports its libraries only when it runs."""

import json
import logging
import shutil
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from click import argument, option

import spliceanno as api
from spliceanno.atomic import standard_output
from spliceanno.cli.options import CONFIG, JSON, MIN_SCORE, flag, many, predictors, settings
from spliceanno.errors import UsageError, some_of
from spliceanno.settings import (
    BATCH_SIZE,
    Cores,
    Junctions,
    Outputs,
    Plugins,
    Reading,
    Selection,
    Species,
    Training,
)

log = logging.getLogger("spliceanno")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(api.__version__, message="spliceanno %(version)s")
def spliceanno() -> None:
    """Branchpoints and cassette exons, from a genome and its annotation to browser tracks."""


@spliceanno.command()
@option("-o", "--output", default="spliceanno-demo", show_default=True, metavar="DIR")
@option("--species", default="human", show_default=True, metavar="human|yeast")
def demo(output: str, species: str) -> None:
    """Annotate a packaged slice of the human or the yeast genome."""
    from spliceanno.commands.demo import ASSEMBLIES

    api.demo(output, species)
    report, assembly = Path(output, "report.html"), ASSEMBLIES[species.lower()]
    log.info("open %s, or load the tracks beside it in IGV on %s", report, assembly)


@spliceanno.command()
@argument("genome")
@argument("annotation")
@option("-o", "--output", metavar="DIR", help="Folder for the tracks and summary.json.")
@predictors("predictors")
@many("-f", "--feature", "features", metavar="NAME", help="Add a feature's columns to the tracks.")
@MIN_SCORE
@option(
    "--stdout", metavar="TRACK", help="Write this track to standard output, as BED or --format."
)
@option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster.")
@option(
    "--batch-size", default=BATCH_SIZE, show_default=True, help="Elements per call of a plugin."
)
@settings(Species, Junctions, Outputs, Selection, Reading, Plugins, Cores)
def annotate(
    output: str | None, stdout: str | None, formats: tuple[str, ...], **given: Any
) -> None:
    """Write tracks of the introns, branchpoints and cassette exons of a genome.

    GENOME is FASTA. ANNOTATION is GTF, GFF3, a BED of introns or STAR's SJ.out.tab.
    """
    if not (output or stdout):
        raise UsageError("say where the tracks go: -o DIR, or --stdout TRACK.")
    names = ",".join(formats) or ("bed,gff3" if output else "bed")
    with nullcontext(output) if output else TemporaryDirectory() as folder:
        result = api.annotate(output=folder, formats=names, keep_tracks=False, **given)
        if stdout:
            first = names.split(",")[0].strip().lower()
            name = f"{stdout}.{'bb' if first == 'bigbed' else first}" + ".gz" * given["bgzip"]
            if name not in result.summary["files"]:
                raise UsageError(
                    f"the run wrote no {name}, but {some_of(result.summary['files'], 9)}."
                )
            with Path(folder, name).open("rb") as track, standard_output() as out:
                shutil.copyfileobj(track, out)


@spliceanno.command()
@argument("sequences", metavar="INTRONS.fa")
@option("-p", "--predictor", metavar="NAME|FILE", help="[default: the human branchpoint model]")
@MIN_SCORE
@settings(Plugins, Cores)
def predict(**given: Any) -> None:
    """Score intron sequences, each 5' to 3' and ending at its 3' splice site; print a table."""
    from spliceanno.outputs.text import header, tsv_rows

    with standard_output() as out:
        for number, batch in enumerate(api.predict_batches(**given)):
            out.write(b"" if number else header("tsv", batch.columns, {}))
            out.write(tsv_rows(batch.to_arrow()))


@spliceanno.command()
@argument("annotation")
@option("--genome", metavar="FASTA", help="Print sequences as FASTA, 5' to 3'.")
@flag("--exons", help="Internal exons rather than introns.")
@settings(Selection, Reading, Cores)
def extract(**given: Any) -> None:
    """Print the distinct introns of an annotation as BED6, or as FASTA."""
    from spliceanno.outputs.text import bed6_rows, fasta_records

    rows = fasta_records if given["genome"] else bed6_rows
    with standard_output() as out:
        for batch in api.extract_batches(**given):
            out.write(rows(batch.to_arrow()))


@spliceanno.command()
@argument("genome")
@argument("annotation")
@argument("vcf", metavar="IN.vcf|VARIANT...", nargs=-1, required=True)
@option(
    "-o", "--output", default="-", help="A .vcf, .vcf.gz, .bcf or .tsv file.  [default: stdout]"
)
@option("--format", help="vcf, vcf.gz, bcf or tsv.  [default: from the output's name]")
@option("--summary", metavar="FILE.json", help="Also write the counts as JSON.")
@option("--shortlist", metavar="FILE.tsv", help="Also write the riskiest alleles, with genotypes.")
@option("--threshold", type=float, help="The shortlist's lowest score.  [default: the model's]")
@predictors("predictor")
@settings(Species, Selection, Reading, Plugins, Cores)
def variants(**given: Any) -> None:
    """Add to a VCF each allele's risk to splicing, its cause, and the loss of a branchpoint.

    A VARIANT is HGVS, as 'LDLR:c.191-26A>G', or 19-11102638-A-G. A file may list one per line.
    """
    api.score_variants(**given, keep_tracks=False)


@spliceanno.command()
@argument("predictor")
@argument("labels", required=False)
@option("-o", "--output", required=True, metavar="FILE", help="The model file to write.")
@option("--species", default="unspecified", help="Stored in the model, and shown when it runs.")
@settings(Training, Junctions, Reading, Plugins, Cores)
def train(**given: Any) -> None:
    """Fit PREDICTOR on LABELS: a table of sequences.

    With --genome and --annotation, LABELS is a BED file or a table of rMATS or SUPPA, or
    --junctions stands in its place.
    """
    api.train(**given)


@spliceanno.command()
@argument("predictor")
@argument("labels", required=False)
@option("--folds", type=int, help="Cross-validate, rather than hold one set out.")
@flag("--by-chromosome", help="Keep each chromosome within one fold.")
@many("--always-train", metavar="CONTIG", help="Keep these contigs out of every test fold.")
@flag("--trained", help="Score the bundled model as it is, rather than fit it afresh.")
@JSON
@settings(Training, Junctions, Reading, Plugins, Cores)
def evaluate(as_json: bool, **given: Any) -> None:
    """Measure PREDICTOR, a name or a model file, on LABELS that it was not fitted on."""
    summary = api.evaluate(**given).summary
    if as_json:
        click.echo(json.dumps(summary, indent=2))
        return
    click.echo("{predictor}: {method}, {rows:,} rows".format(**summary))
    rows = [[name, f"{value:.4f}"] for name, value in summary["metrics"].items()]
    titles = ["", "with " + ",".join(summary.get("added_features", ()))]
    if without := summary.get("metrics_without"):
        titles += ["without", "gain"]
        for row, (name, value) in zip(rows, summary["metrics"].items(), strict=True):
            row += [f"{without[name]:.4f}", f"{value - without[name]:+.4f}"]
    if bundled := summary.get("metrics_bundled"):
        titles = [*(titles if without else ["", "fitted"]), "bundled"]
        rows = [[*row, f"{bundled[row[0]]:.4f}"] for row in rows]
    rows = [titles, *rows] if without or bundled else rows
    _echo_table(rows)


@spliceanno.command()
@argument("name", required=False)
@many("--plugin", "plugins", metavar="FILE.py", help="Load plugins from a file.")
@JSON
@CONFIG
def plugins(name: str | None, as_json: bool, plugins: tuple[str, ...]) -> None:
    """List the predictors and features; or describe NAME, with its options and columns."""
    found: Any = api.describe_plugin(name, plugins) if name else api.list_plugins(plugins)
    if as_json:
        click.echo(json.dumps(found, indent=2, default=str))
    elif name:
        _echo_plugin(found)
    else:
        _echo_plugins(found)


def _echo_plugin(found: dict[str, Any]) -> None:
    click.echo(
        "{name}: a {kind} of {element}s, from {package} {version}\n{description}".format(**found)
    )
    if found["needs"]:
        click.echo("It needs " + ", ".join(found["needs"]))
    for key, title in (
        ("options", "Options"),
        ("columns", "Columns"),
        ("vcf_fields", "VCF fields"),
    ):
        if found[key]:
            click.echo(f"\n{title}:")
            _echo_table([["", name, str(text)] for name, text in found[key].items()])


def _echo_plugins(found: list[dict[str, Any]]) -> None:
    columns = ["kind", "name", "element", "package", "version", "description"]
    for row in found:
        row["name"] += " (default)" * row["default"]
    _echo_table([columns, *([row[column] for column in columns] for row in found)])


@spliceanno.command()
@argument("genome")
@argument("annotation")
@option("-o", "--output", required=True, metavar="FILE", help="A .png, .svg or .pdf file.")
@option("--variant", metavar="HGVS|CONTIG:POS:REF:ALT", help="Draw an allele under the reference.")
@option("--exon", metavar="NUMBER|CONTIG:START-END", help="Draw one exon; a number needs --gene.")
@predictors("predictors")
@settings(Species, Junctions, Selection, Reading, Plugins, Cores)
def plot(**given: Any) -> None:
    """Draw a --gene, a --region (up to 250 nt show their bases), an --exon or a --variant."""
    api.plot(**given)


def _echo_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
