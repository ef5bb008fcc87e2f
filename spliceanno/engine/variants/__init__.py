"""Scoring alleles, with any predictor."""
