"""The engine on an NVIDIA GPU, where a lane is a thread.

`card` finds the GPU, `thread` is what each thread does, `launch` compiles and starts that, and
`trainer` feeds it jobs. numba-cuda is loaded only once a GPU is asked for.
"""
