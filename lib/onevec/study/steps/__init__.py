"""The costly steps of the study. Raise a step's `version` when its behaviour changes."""
