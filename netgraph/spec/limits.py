"""The format's version, and the largest network that a spec may describe."""

FORMAT = 1
MAX_WEIGHTS = 4_000_000
MAX_UNITS = 500_000
MAX_ORDER = 64
MAX_FACTORS = 12_000_000
"""Summed over the products that `order` generates: each factor is an edge of the graph."""
MAX_SPEC_BYTES = 512 * 2**20
