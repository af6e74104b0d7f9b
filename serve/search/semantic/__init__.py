"""Meaning: the models, and the vectors of a snapshot. Only `models` and `hyde` avoid numpy."""
