"""What the minibatch trainer shares with its nets' answers in NumPy, which must not load the compiler."""

GATE_REACH = 2.0  # a unit's sum passes through a gate that opens smoothly between minus and plus this
