"""The commands that build, inspect and change the store."""
