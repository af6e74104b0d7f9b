"""The commands that search a snapshot and read from it."""
