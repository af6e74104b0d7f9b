"""Notes as files: which one an id names, writing them safely, and git."""
