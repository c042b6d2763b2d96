"""Errors that reach the user as one line, each with its exit code."""


class MlpbenchError(Exception):
    """Base of every error that mlpbench raises on purpose."""

    exit_code = 1


class InputError(MlpbenchError, ValueError):
    """Bad usage or input. The message names the cause and the remedy."""

    exit_code = 2


class RunError(MlpbenchError, RuntimeError):
    """The input was fine, but the work could not be finished."""


class DivergedError(RunError):
    """The weights left the range in which a score means anything."""

    @classmethod
    def at_rate(cls, learning_rate: float, what: str = "training") -> "DivergedError":
        return cls(f"{what} diverged at learning rate {learning_rate:g}; try a smaller rate")
