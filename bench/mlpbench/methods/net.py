"""Where released pickles look for `Net`.

They also name `methods.codes.Code`, `methods.committee.Member`, the classes of `data.encoding` and `estimators`.
"""

from mlpbench.training.net import Net

__all__ = ["Net"]
