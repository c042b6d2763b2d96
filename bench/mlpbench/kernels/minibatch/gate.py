"""What the minibatch trainer shares with its nets' answers in NumPy, which must not load the compiler."""

GATE_REACH = 2.0  # a unit's sum passes through a gate that opens smoothly between minus and plus this
ACTIVATION_GRID, LARGEST_ACTIVATION = 2.0**-16, 256.0  # of a trained net; `auto_committee/arithmetic.py` says why
SOFT_LIMIT = 3.0  # of a scaled input, in interquartile ranges
