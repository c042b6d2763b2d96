"""Questions put to the study's runs after their results had been seen. They are exploratory, and not in the plan."""

from mlpbench.papers.beyond.plan import SLOPE, Hypothesis

# The planned slope is the first of these minus the second. With no rivals, a slope is that of the accuracy itself.
SLOPES = (
    Hypothesis(
        "committee-rises-with-independence", "committees", "Independent committees score more", SLOPE.methods, ()
    ),
    Hypothesis("best-rises-with-independence", "committees", "Their best members score more", SLOPE.rivals, ()),
)

HYPOTHESES = (
    *SLOPES,
    Hypothesis("experts-beat-mlp", "smoothing", "Smoothed experts beat a plain MLP", ("experts_st",), ("mlp",)),
)
