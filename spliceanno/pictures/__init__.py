"""What `plot` draws."""
