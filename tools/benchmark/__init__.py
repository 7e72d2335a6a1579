"""netgraph beside its peers. Run `python -m tools.benchmark --help`."""
