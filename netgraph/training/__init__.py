"""What is done with the engine: one run, pruning, sweeps, and the search behind `fit`."""
