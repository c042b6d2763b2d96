"""Vectors of 16 float32 values, and the arithmetic on them that gives the same bits on every CPU."""
