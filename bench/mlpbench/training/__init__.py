"""The Python side of both trainers: nets, trials, sample orders and compiling."""
