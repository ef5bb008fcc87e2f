"""A run's counts as MultiQC custom content: one row of a table that all runs share."""

import html
import json
from typing import Any


def multiqc_section(name: str, summary: dict[str, Any]) -> str:
    row = {"canonical share": summary["annotation"]["canonical_share"]}
    for track, counts in summary["tracks"].items():
        row[f"{track} rows"] = counts["rows"]
        row[f"{track} skipped"] = sum(counts["skipped"].values())
    section = {
        "id": "spliceanno",
        "section_name": "spliceanno",
        "description": "Rows written and elements skipped, by track.",
        "plot_type": "table",
        "pconfig": {"id": "spliceanno_table", "title": "spliceanno: tracks"},
        "headers": {key: {"format": "{:.3f}" if "share" in key else "{:,.0f}"} for key in row},
        "data": {html.escape(name): row},
    }
    return json.dumps(section, indent=2) + "\n"
