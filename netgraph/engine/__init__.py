"""The compiled engine.

graph -> `Circuit` (flat lists) -> `Program` (steps for one `Layout` of lanes) -> kernels.

`passes`, `losses`, `rules` and `epochs` are written once, as if for one number at a time, over
the few operations in `primitives`. `simd` gives those operations a meaning on whole tiles of lanes,
and `shortcut` specialises the same source to one small network.
"""
