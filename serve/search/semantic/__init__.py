"""Search by meaning. Only `encoder`, `cross_encoder` and `index` import numpy, which is slow."""
