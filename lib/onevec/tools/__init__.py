"""The commands that work on the user's own files."""
