"""The network as a `networkx.DiGraph`: to and from a spec, and what can be asked of it."""
