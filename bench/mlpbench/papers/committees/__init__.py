"""Committees of MLPs (Filippi, Costa and Pasero)."""
