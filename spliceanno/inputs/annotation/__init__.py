"""From an annotation file to a table of transcripts, then to introns and exons."""
