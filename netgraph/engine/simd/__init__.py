"""Tiles of lanes as a numba type, so that the engine's source compiles to vector instructions.

Compilers vectorise loops only when they can prove it safe, and give up on `exp`. Here a tile is an
LLVM vector from the start, so every lane of every run sees the same instructions.
"""
