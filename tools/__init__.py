"""Programs for developing netgraph. They are not part of the package."""
