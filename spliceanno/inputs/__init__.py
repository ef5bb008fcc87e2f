"""Readers: every file that a user brings becomes columns here."""
