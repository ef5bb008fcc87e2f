"""Running plugins over batches, on one core or many."""
