import json
from pathlib import Path

import pandas as pd

from helpers import ANNOTATION, GENOME, ROOT, demo_junctions, read_tsv, tool, write


def test_the_workflow_goes_from_junctions_to_each_tissues_model_and_tracks(result):
    demo_junctions(result, "few.bed", skipped_below=90)
    demo_junctions(result, "many.bed", skipped_below=150)
    write("samples.tsv", "file\tgroup\nfew.bed\tliver\nmany.bed\tcortex\n")
    inputs = f"genome={GENOME}", f"annotation={ANNOTATION}"
    tool(
        "snakemake", "-s", ROOT / "examples/snakemake/Snakefile", "--cores", 2, "--config", *inputs
    )
    table = read_tsv(next(Path("multiqc/multiqc_data").glob("multiqc_spliceanno*.txt")))
    called = {}
    for row in table:
        folder = Path("tracks", row["Sample"])
        summary = json.loads((folder / "summary.json").read_text())
        assert float(row["branchpoints rows"]) == summary["tracks"]["branchpoints"]["rows"] > 0
        exons = pd.read_csv(folder / "cassette_exons.tsv.gz", sep="\t")
        called[row["Sample"]] = (exons.call == "cassette").sum()
    assert called["cortex"] > 1.5 * called["liver"] > 0
