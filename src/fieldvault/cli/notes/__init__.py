"""`vault notes`, which is also the program `claude-code-vault`."""
