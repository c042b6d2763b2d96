"""Committees of nets (Filippi, Costa and Pasero)."""
