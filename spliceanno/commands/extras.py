"""What `annotate` can write beside its tracks, once those are whole."""

import logging
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from spliceanno.engine.lineup import Lineup
from spliceanno.inputs.reference import Reference
from spliceanno.outputs import hub
from spliceanno.outputs.assembly import Writer
from spliceanno.outputs.merged.our_rows import rows_by_transcript
from spliceanno.outputs.merged.writing import MERGED, write_merged
from spliceanno.outputs.multiqc import multiqc_section
from spliceanno.settings import Outputs

REPORT = "report.html"

log = logging.getLogger("spliceanno")


def extra_files(outputs: Outputs) -> list[str]:
    wanted = {REPORT: outputs.report, MERGED: outputs.merge, "hub.txt": outputs.hub}
    return [name for name, is_wanted in wanted.items() if is_wanted]


@dataclass(frozen=True)
class Extras:
    outputs: Outputs
    name: str
    summary: dict[str, Any]
    lineup: Lineup
    writer: Writer
    reference: Reference
    threads: int

    def write(self) -> None:
        if self.outputs.hub:
            self._hub()
        if self.outputs.merge:
            self._merged()
        if self.outputs.multiqc:
            section = multiqc_section(self.name, self.summary)
            (self.writer.folder / "spliceanno_mqc.json").write_text(section)
        if self.outputs.report:
            self._report()

    def _hub(self) -> None:
        outputs, folder = self.outputs, self.writer.folder
        genome: dict[str, object]
        if assembly := hub.ucsc_assembly(outputs.assembly, self.reference.genome):
            genome = {"genome": assembly}
        else:
            log.info("the hub brings its own genome; if UCSC has it, name that with --assembly")
            species = self.summary["inputs"]["species"]
            genome = hub.own_assembly(
                folder, outputs.assembly or self.name, species, self.reference
            )
        files = self.writer.finished_files()
        text = hub.hub_text(self.name, genome, outputs.email, self.lineup.layouts, files)
        (folder / "hub.txt").write_text(text, "utf-8")

    def _merged(self) -> None:
        ours = (
            rows
            for part, transcripts in enumerate(self.reference.loci.parts())
            for rows in rows_by_transcript(
                transcripts,
                {each: self.writer.read_table(each.name, part) for each in self.lineup.layouts},
            )
        )
        write_merged(
            self.writer.folder / MERGED, self.summary["inputs"]["annotation"], ours, self.threads
        )

    def _report(self) -> None:
        from spliceanno.pictures.report import write_report

        parts = len(self.reference.loci.cuts())
        tables = {
            plan: pa.concat_tables(self.writer.tables(plan.layout.name, parts))
            for plan in self.lineup.plans
        }
        write_report(self.writer.folder / REPORT, self.name, self.summary, tables, self.reference)
