"""Shell history for readers: its runs, and what was typed since the last build."""
