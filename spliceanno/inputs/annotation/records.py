"""What the rows of genes and transcripts say: ids, names, marks, and attributes to select by."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import to_numpy
from spliceanno.inputs.annotation.attributes import NO_TEXT, lookup, lookup_all, marks
from spliceanno.inputs.annotation.feature_rows import hashes
from spliceanno.inputs.annotation.groups import Groups
from spliceanno.inputs.annotation.parts import GENE, PROTEIN, RECORDS, TRANSCRIPT, UNKNOWN, Mark
from spliceanno.inputs.annotation.selection import BIOTYPE
from spliceanno.inputs.lines import as_text

_GENE_NAME_KEYS = ("gene_name", "gene_symbol", "gene", "ref_gene_name", "locus")
_STRUCTURAL_RNA = re.compile(rb"(?i)(pseudogenic_)?[tr]RNA")
_TAB = pa.scalar(b"\t")
_OWN_BIOTYPE_KEYS = ("transcript_biotype", "transcript_type", "biotype")


def key_of(*names: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*(name.cast(pa.binary()) for name in names), _TAB)


class Declared(NamedTuple):
    """Rows that give an id, and the keys that those ids make."""

    at: np.ndarray
    ids: pa.Array
    keys: pa.Array
    marks: np.ndarray


def declared_rows(groups: Groups) -> Declared:
    """In GFF3 anything with an ID can be a parent. In GTF, an unknown type is some part of one."""
    kind = groups.rows.kind
    at = np.flatnonzero((kind >= GENE) if groups.gff3 else np.isin(kind, (GENE, TRANSCRIPT)))
    attributes = groups.rows.attributes(at)
    if groups.gff3:
        ids = lookup(attributes, ["ID"], gff3=True)
    else:
        gene, transcript = groups.gene.take(groups.code[at]), groups.group.take(groups.code[at])
        ids = pc.if_else(kind[at] == GENE, gene, key_of(gene.fill_null(b""), transcript))
    found = marks(attributes)
    # A contig's row needs no ID to say that it is circular.
    wanted = to_numpy(ids.is_valid()) | (found & (Mark.CIRCULAR | Mark.ORGANELLE).value > 0)
    at, ids = at[wanted], ids.filter(wanted).fill_null(b"")
    return Declared(at, ids, key_of(groups.rows.contigs(at), ids), found[wanted])


def standing_in(groups: Groups, at: np.ndarray, ids: pa.Array) -> Declared:
    """Pieces whose transcript has no row. One piece may stand in for thousands of parents."""
    distinct, which = np.unique(at, return_inverse=True)
    found = marks(groups.rows.attributes(distinct))[which]
    return Declared(at, ids, key_of(groups.rows.contigs(at), ids), found)


def records_of(groups: Groups, declared: Sequence[Declared], traits: Sequence[str]) -> pa.Table:
    at, found = (np.concatenate([getattr(d, name) for d in declared]) for name in ("at", "marks"))
    ids, keys = (pa.concat_arrays([getattr(d, name) for d in declared]) for name in ("ids", "keys"))
    distinct, which = np.unique(at, return_inverse=True)
    columns = {
        name: values.take(which) for name, values in _describe(groups, distinct, traits).items()
    }
    columns["id"] = as_text(_or_bare(columns["id"], ids), groups.gff3)
    columns |= {"key": keys, "marks": found | columns["marks"]}
    fixed = {field.name: pa.array(columns.pop(field.name), field.type) for field in RECORDS}
    return pa.table(fixed | columns)


def _describe(groups: Groups, at: np.ndarray, traits: Sequence[str]) -> dict[str, Any]:
    rows, gff3, kind = groups.rows, groups.gff3, groups.rows.kind[at]
    attributes = rows.attributes(at)
    if gff3:
        parent = _first_parents(groups, at, attributes)
        gene_id = lookup(attributes, ["gene_id", "geneID"], gff3)
        transcript_id = lookup(attributes, ["transcript_id"], gff3)
    else:
        gene_id, transcript_id = (
            groups.gene.take(groups.code[at]),
            groups.group.take(groups.code[at]),
        )
        parent = pc.if_else(kind == GENE, NO_TEXT, gene_id)
    gene_name = lookup(attributes, _GENE_NAME_KEYS, gff3)
    # `Name` is a gene's name only on the topmost row.
    topmost = (kind == GENE) | ((kind > GENE) & to_numpy(parent.is_null()))
    if (unnamed := topmost & to_numpy(gene_name.is_null())).any():
        names = lookup(attributes.filter(unnamed), ["Name"], gff3)
        gene_name = pc.replace_with_mask(gene_name, unnamed, names)

    is_structural = np.array([bool(_STRUCTURAL_RNA.match(name)) for name in rows.types])
    contig, (start, end) = rows.contigs(at), rows.span(at)
    columns = {
        "parent": key_of(contig, parent),
        "contig": contig,
        "start": start,
        "end": end,
        "strand": rows.strand(at),
        "kind": np.where(kind == UNKNOWN, TRANSCRIPT, kind),
        "type": hashes(pa.array(rows.types, pa.binary()))[rows.type_code[at]],
        "source": rows.source(at),
        "line": rows.line[at],
        "marks": is_structural[rows.type_code[at]] * np.int8(Mark.STRUCTURAL_RNA.value),
        "id": transcript_id,
        "gene_id": as_text(_or_bare(gene_id, parent), gff3),
        "gene_name": as_text(gene_name, gff3),
    }
    for trait in traits:
        values = (
            _biotypes(attributes, rows.type_names(at), kind, gff3)
            if trait == BIOTYPE
            else lookup_all(attributes, trait.removeprefix("attribute "), gff3)
        )
        columns[trait] = as_text(values, gff3)
    return columns


def _first_parents(groups: Groups, at: np.ndarray, attributes: pa.Array) -> pa.Array:
    """A piece that stands in for its parent has none. A protein's is what it derives from."""
    kind = groups.rows.kind[at]
    first = pc.list_element(pc.split_pattern(groups.group, ",", max_splits=1), 0)
    parent = pc.if_else(kind < GENE, None, first.take(groups.code[at]))
    proteins = pa.array(kind == PROTEIN)
    origins = lookup(attributes.filter(proteins), ["Derives_from", "Parent"], gff3=True)
    return pc.replace_with_mask(parent, proteins, origins)


def _biotypes(attributes: pa.Array, types: pa.Array, kind: np.ndarray, gff3: bool) -> pa.Array:
    own = lookup(attributes, _OWN_BIOTYPE_KEYS, gff3)
    if gff3:  # RefSeq's GTF has the GFF3's type as `transcript_biotype`
        is_refseq = to_numpy(pc.match_substring(attributes, "gbkey=")) & (kind > GENE)
        own = pc.coalesce(own, pc.if_else(is_refseq, types, None))
    return pc.coalesce(own, lookup(attributes, ["gene_biotype", "gene_type"], gff3))


def _or_bare(stated: pa.Array, ids: pa.Array) -> pa.Array:
    """Where none is stated: `gene:ENSG1` or `rna-NM_1` without the prefix that keeps IDs apart."""
    missing, prefix = stated.is_null(), r"^(?:(?i:gene|transcript|mrna):|gene-|rna-)(.)"
    bare = pc.replace_substring_regex(ids.filter(missing), prefix, r"\1")
    return pc.replace_with_mask(stated, missing, bare)
