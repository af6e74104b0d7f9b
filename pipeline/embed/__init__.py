"""Embedding: the `model`, the `texts` that it reads, the `cache` of vectors, and the `stage`."""
