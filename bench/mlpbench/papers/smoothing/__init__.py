"""Emphasized target smoothing (El Jelali, Lyhyaoui and Figueiras-Vidal)."""
