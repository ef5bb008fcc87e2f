"""The user's own annotation as valid GFF3, with our rows as children of its transcripts."""
