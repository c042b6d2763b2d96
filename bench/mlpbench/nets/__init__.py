"""The Python side of the papers' trainers: one net, many nets at once, and committees that train together."""
