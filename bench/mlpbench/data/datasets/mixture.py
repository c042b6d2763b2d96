"""The distribution that Ripley's data was drawn from."""

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.seeds import Seed

CENTRES = np.array([[(-0.7, 0.3), (0.3, 0.3)], [(-0.3, 0.7), (0.4, 0.7)]])  # [class, component, axis]
VARIANCE = 0.03


def bayes_log_odds(points: FloatArray) -> FloatArray:
    """Above 0 where class 1 is the likelier."""
    exponents = -((points[:, None, None] - CENTRES) ** 2).sum(axis=-1) / (2 * VARIANCE)
    densities = np.logaddexp(exponents[..., 0], exponents[..., 1])
    return np.asarray(densities[:, 1] - densities[:, 0])


def draw(count: int, seed: Seed) -> tuple[FloatArray, IntArray]:
    """Points and their classes, by the Box-Muller transform."""
    labels, components = seed.child("component").integers(2, 2, count)
    radius = np.sqrt(-2 * VARIANCE * np.log1p(-seed.child("radius").uniform(0, 1, count)))
    angle = seed.child("angle").uniform(0, 2 * np.pi, count)
    return CENTRES[labels, components] + (radius * np.array([np.cos(angle), np.sin(angle)])).T, labels
