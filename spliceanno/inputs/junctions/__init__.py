"""RNA-seq junction counts, beside an annotation."""
