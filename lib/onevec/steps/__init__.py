"""The costly steps that several chapters take. Each is `stored`, so it runs once."""
