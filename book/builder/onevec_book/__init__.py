"""Building the book from the executed chapters, and publishing a run."""
