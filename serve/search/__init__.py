"""Search by keywords, by meaning and by both, within one scope."""
