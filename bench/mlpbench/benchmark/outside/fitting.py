"""One fit of an outside estimator, in a worker process, which imports little but this."""

import inspect
import pickle
import random
import re
import sys
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mlpbench.core.arrays import Array, FloatArray
from mlpbench.core.cpu_time import CpuTimer, process_seconds
from mlpbench.core.errors import failures_of_other_code
from mlpbench.methods.estimator_fitting import TrainingRows, pipeline_steps, plain


class OutsideAnswers(NamedTuple):
    predicted: Array
    probabilities: FloatArray | None
    best_params: dict[str, Any]
    candidates: int
    seconds: float  # of CPU time, without Numba's compiling


def configured_clone(estimator: Any, config: dict[str, Any]) -> Any:
    """In a worker, with scikit-learn set as the user had it."""
    import sklearn.base

    sklearn.set_config(**config)
    return sklearn.base.clone(estimator)


def load_outside_fit(pickled_maker: bytes, rows: TrainingRows, test_x: Any) -> Callable[[], OutsideAnswers]:
    with failures_of_other_code():
        estimator = pickle.loads(pickled_maker)()
    if not isinstance(rows.x, np.ndarray) and "cat_features" in inspect.signature(type(estimator).__init__).parameters:
        rows, test_x = replace(rows, x=_as_catboost_takes(rows.x)), _as_catboost_takes(test_x)
        if not estimator.get_params().get("cat_features"):
            estimator.set_params(cat_features=list(test_x.select_dtypes("category")))
    warnings.filterwarnings("ignore", "The groups parameter is ignored")

    def fit_and_answer() -> OutsideAnswers:
        seed = int(rows.seed.child("global").integers(2**31, 1)[0])
        random.seed(seed)
        np.random.seed(seed)  # for whatever has no seed that we could set, such as a shuffling splitter
        with ExitStack() as stack:
            compiling = None
            if "numba" in sys.modules:  # it is slow to import, and most estimators do without
                from mlpbench.kernels.compiler.watching import compiling_timed

                compiling = stack.enter_context(compiling_timed())
            timer = CpuTimer(process_seconds)
            predictor = rows.fit(estimator)
            predicted, probabilities = predictor.predict(test_x), predictor.probabilities(test_x)
            seconds = max(0.0, timer.seconds() - (compiling.seconds if compiling else 0))
        search = _last_step(estimator)
        tried = len(getattr(search, "cv_results_", {}).get("params", [None]))
        return OutsideAnswers(predicted, probabilities, _best_params(search), tried, seconds)

    return fit_and_answer


def _last_step(estimator: Any) -> Any:
    return _last_step(steps[-1][1]) if (steps := pipeline_steps(estimator)) else estimator


def _best_params(estimator: Any) -> dict[str, Any]:
    """A record's parameters are single values, so others are written out."""
    best = getattr(estimator, "best_params_", None)
    chosen = best.items() if isinstance(best, dict) else ()
    values = {
        str(name): " ".join(repr(one).split()) if hasattr(one, "get_params") else plain(one) for name, one in chosen
    }
    values = {name: re.sub(r" at 0x\w+", "", one) if isinstance(one, str) else one for name, one in values.items()}
    return {name: str(value) if isinstance(value, list | dict) else value for name, value in values.items()}


def _as_catboost_takes(frame: Any) -> Any:
    """It refuses a missing category, so that becomes the empty one."""
    columns = frame.select_dtypes("category")
    return frame.assign(**{name: cells.cat.add_categories("").fillna("") for name, cells in columns.items()})
