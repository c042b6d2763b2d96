"""Committees of nets (Filippi, Costa and Pasero)."""

from mlpbench.methods.committee.members import Member

__all__ = ["Member"]
