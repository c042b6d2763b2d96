"""Where released pickles look for `Net`. They also name `methods.codes.Code` and `methods.committee.Member`."""

from mlpbench.training.net import Net

__all__ = ["Net"]
