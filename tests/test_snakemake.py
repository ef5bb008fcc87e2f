import json
import shutil
from pathlib import Path

from helpers import ROOT, read_tsv, tool


def test_the_workflow_goes_from_a_sample_sheet_to_one_report(demo):
    shutil.copytree(demo, demo.name)
    example = ROOT / "examples/snakemake"
    tool(
        "snakemake",
        "-s",
        example / "Snakefile",
        "--cores",
        2,
        "--config",
        f"samples={example}/samples.tsv",
    )
    table = read_tsv(next(Path("multiqc/multiqc_data").glob("multiqc_spliceanno*.txt")))
    assert [row["Sample"] for row in table] == ["demo", "demo_junctions"]
    for row in table:
        summary = json.loads(Path("tracks", row["Sample"], "summary.json").read_text())
        assert float(row["branchpoints rows"]) == summary["tracks"]["branchpoints"]["rows"] > 0
