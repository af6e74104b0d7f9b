"""Commands that change the store."""
