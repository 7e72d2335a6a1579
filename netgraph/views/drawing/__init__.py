"""The steps from a graph to a picture.

`detail` or `summary` says what to show, as a `Panel`. `layout` places its nodes, `wires` routes
its links, and `dot` writes it all for Graphviz, which renders it at the given positions.
"""
