"""Here and not in the package's metadata, since a checkout runs without being installed."""

__version__ = "0.1.0"
