"""How Numba compiles the kernels, and how they are cached."""
