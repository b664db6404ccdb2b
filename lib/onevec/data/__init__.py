"""Sources, readers, cleaning, the tokenizer, batches and tasks."""
