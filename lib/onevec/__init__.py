"""Models that squeeze a sentence into one vector."""
