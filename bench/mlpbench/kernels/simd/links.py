"""From a member's scores to its answers, with one row in each lane. `scores` is [output, vector of rows, WIDTH]."""

from mlpbench.core.arrays import FloatArray
from mlpbench.kernels.compiler.jit import inline
from mlpbench.kernels.simd.activations import exp
from mlpbench.kernels.simd.vector import Vector, load, splat, store, where_above

LARGEST_LOG = 20.0


@inline
def put_probabilities(scores: FloatArray, at: int, answers: FloatArray) -> None:
    """One output is the log-odds of the second of two classes. Several go through a softmax."""
    zero, one = splat(0.0), splat(1.0)
    top = load(scores, (0, at))
    if len(scores) == 1:
        odds = exp(where_above(top, zero, -top, top))
        store(answers, (0, at), where_above(top, zero, one, odds) / (one + odds))
        return
    for output in range(1, len(scores)):
        score = load(scores, (output, at))
        top = where_above(score, top, score, top)
    sums = zero
    for output in range(len(scores)):
        odds = exp(load(scores, (output, at)) - top)
        store(answers, (output, at), odds)
        sums = sums + odds
    share = one / sums
    for output in range(len(scores)):
        store(answers, (output, at), load(answers, (output, at)) * share)


@inline
def tweedie_terms(scores: Vector, power: float) -> tuple[Vector, Vector]:
    """For the log of a mean. The Tweedie loss's slope is the first minus the target times the second."""
    high, low = splat(LARGEST_LOG), splat(-LARGEST_LOG)
    scores = where_above(scores, high, high, where_above(low, scores, low, scores))
    return exp(scores * splat(2 - power)), exp(scores * splat(1 - power))
