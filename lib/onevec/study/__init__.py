"""Parameters, stored steps, the notebook runner, and how results are shown."""
