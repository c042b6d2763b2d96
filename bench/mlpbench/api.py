"""`compare`, `suite` and the reading of files, for Python."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pydantic import ValidationError

from mlpbench.benchmark.outside.importing import Given
from mlpbench.benchmark.rescoring import rescored
from mlpbench.core.errors import InputError
from mlpbench.core.experiment import Experiment
from mlpbench.core.frozen_model import first_problem
from mlpbench.core.metrics import TASKS
from mlpbench.core.records.record import Record
from mlpbench.core.runner.runner import Runner
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.frames import frame_of, read_arrays, time_options
from mlpbench.data.source import ArraySource, SuiteSources, gather, source_of
from mlpbench.experiments.documents import render
from mlpbench.methods.estimator_fitting import plain

Place: TypeAlias = str | os.PathLike[str]

_LISTS = ("ignore", "text", "missing", "not_missing", "keep", "relabel")


def read_table(source: Place, **options: Any) -> tuple[pd.DataFrame, pd.Series]:
    """Read a file as the command line does.

    Parameters
    ----------
    source : str or path
        A file in any format of docs/your-data.md, or a dataset's name such as ``"uci/sonar"``.
    **options
        The command line's, without their dashes: `target`, `task`, `ignore`, `text`, `keep`, `missing`, `not_missing`,
        `drop_unlabelled`, `encoding`, `header`, `delimiter`, `decimal`, `skip_rows` and `sheet`. One that can be
        repeated takes a list. `date_order` is "day-first" or "month-first".

    Returns
    -------
    X : DataFrame
        Numbers as floats, text as categories, and dates, times and durations in pandas' types for them.
    y : Series
        The labels as the file spells them, or in regression floats.

    Warns
    -----
    UserWarning
        For each of the command line's warnings about the file.

    Examples
    --------
    >>> X, y = read_table("datasets/tictactoe.csv", target="class", ignore=["top_left"])
    >>> X.shape, sorted(set(y))
    ((958, 8), ['negative', 'positive'])
    """
    if unwanted := {"test", "group"} & set(options):
        raise InputError(f"read_table gives one table with all its columns, so it takes no {min(unwanted)}")
    try:
        reading = source_of(os.fspath(source), **_as_reading_options(options)).reading
    except ValidationError as error:
        raise InputError(first_problem(error)) from error
    _warn(reading.warnings)
    table = reading.whole
    targets = table.named_targets.astype(object if table.classes else float)
    return frame_of(table.columns, table.values), pd.Series(targets, name=reading.target)


def compare(
    X: Any,
    y: Any,
    *,
    methods: Sequence[str] | None = None,
    estimators: Mapping[str, Any] | None = None,
    rules: Mapping[str, Callable[..., Any]] | None = None,
    axes: Mapping[str, Sequence[Any]] | None = None,
    combine: Mapping[str, Callable[..., Any]] | None = None,
    groups: Any = None,
    name: str = "data",
    jobs: int | None = None,
    scheduler: str | None = None,
    out: Place | None = None,
    quiet: bool = True,
    fresh: bool = False,
    resume: bool = False,
    **options: Any,
) -> Record:
    """Run methods on one table, and judge each against a baseline.

    Parameters
    ----------
    X : DataFrame or array of shape (n_samples, n_features)
        From pandas or polars, and read as its file would be. It is encoded within each run, from its training rows.
    y : array-like of shape (n_samples,)
        Class labels, or numbers to estimate.
    methods : list of str, optional
        Only these, and the baseline. By default, those that ``mlpbench methods`` marks so.
    estimators : dict, optional
        By label, any scikit-learn classifier or regressor, as a class or an instance.
    rules : dict, optional
        By label, target rules ``f(target, auxiliary, **parameters)``, as for ``--rule``.
    axes : dict of lists, optional
        The values to try for their parameters, by ``"LABEL.NAME"``, or with one rule by name.
    combine : dict, optional
        By label, combination rules ``f(p)``, as for ``--combine``.
    groups : array-like of shape (n_samples,), optional
        Rows of one group stay on the same side of every split.
    name : str, default="data"
        What the record calls the table.
    jobs : int, optional
        Threads. By default, one for each core.
    scheduler : str, optional
        The address of a Dask scheduler.
    out : str or path, optional
        A folder for the record, the predictions and the checkpoints. Without one, nothing is written.
    quiet : bool, default=True
        If false, show progress on standard error.
    fresh : bool, default=False
        Reuse none of the finished fits in `out`.
    resume : bool, default=False
        Reuse those that ran your own code too. Pass it only if nothing that your code reads has changed.
    **options
        As on the command line: `task`, `baseline`, `metric`, `runs`, `folds`, `repeats`, `hidden`, `members`, `seed`,
        `learning_rate`, `max_epochs`, `patience`, `time_limit`, `split_twins`, and `raw` with a label or a list of
        them. `time` is a column's name, as for ``--time``, or False, as for ``--no-time``.

    Returns
    -------
    Record

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = read_table("uci/iris")
    >>> record = compare(X, y, methods=["logistic"], estimators={"bayes": GaussianNB()}, folds=3)
    >>> record.to_frame().query("metric == 'difference'").method.tolist()
    ['logistic', 'bayes']
    """
    reading = _reading(options)
    request = _request(methods, (estimators, rules, combine), axes, options)
    source = _array_source(name, reading, X, y, groups)
    _warn([*source.reading.warnings, *source.reading.splitting.advice])
    return _run(request.compare(source), Runner(jobs, scheduler, quiet, fresh, resume), out)


def suite(
    sources: Place | Sequence[Place] | Mapping[str, Sequence[Any]],
    *,
    methods: Sequence[str] | None = None,
    estimators: Mapping[str, Any] | None = None,
    rules: Mapping[str, Callable[..., Any]] | None = None,
    axes: Mapping[str, Sequence[Any]] | None = None,
    combine: Mapping[str, Callable[..., Any]] | None = None,
    all_rules: bool = False,
    stored: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: Place | None = None,
    quiet: bool = True,
    fresh: bool = False,
    resume: bool = False,
    **options: Any,
) -> Record:
    """Run methods on several tables, and rank them across all.

    Parameters
    ----------
    sources : str, list or dict
        Datasets' names, collections such as ``"uci-small"``, files and folders. Or by name, ``(X, y)`` or
        ``(X, y, groups)``.
    methods, estimators, rules, axes, combine, jobs, scheduler, out, quiet, fresh, resume
        As for `compare`.
    all_rules : bool, default=False
        Rank every rule of each committee, not just one.
    stored : bool, default=False
        Take the scores that ship with the package, add those of CatBoost and LightGBM, and train only the rest.
    **options
        As for `compare`, but with five folds and a patience of 50 by default.

    Returns
    -------
    Record
        Its `ranking` has the mean ranks and the tests.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> record = suite(["uci/iris", "uci/wine"], methods=["logistic"], estimators={"bayes": GaussianNB}, folds=2)
    >>> sorted(record.ranking.mean_ranks)
    ['bayes', 'logistic', 'mlp']
    """
    from mlpbench.benchmark.suite import left_out_warnings

    reading = _reading(options)
    request = _request(methods, (estimators, rules, combine), axes, options, stored)
    if isinstance(sources, Mapping):
        gathered = SuiteSources({name: _array_source(name, reading, *arrays) for name, arrays in sources.items()})
        gathered.warnings = [f"{name}: {one}" for name, its in gathered.sources.items() for one in its.reading.warnings]
        names = list(sources)
    else:
        names = [os.fspath(one) for one in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
        gathered = gather(names, **reading)
    _warn(gathered.warnings)
    experiment = request.suite(" ".join(names), gathered.sources, gathered.unread, all_rules)
    _warn(left_out_warnings(experiment, gathered.sources))
    return _run(experiment, Runner(jobs, scheduler, quiet, fresh, resume), out)


def format_record(
    record: Record, form: str = "table", detail: bool = False, *, baseline: str | None = None, metric: str | None = None
) -> str:
    """What ``mlpbench show`` prints for a record.

    Parameters
    ----------
    record : Record
    form : {"table", "markdown", "latex", "csv", "json", "html"}, default="table"
    detail : bool, default=False
        Also give every cell, interval and setting.
    baseline, metric : str, optional
        Judge a record of `compare` or `suite` by these, in place of its own.

    Returns
    -------
    str

    Examples
    --------
    >>> from mlpbench import read_record
    >>> format_record(read_record("results/table1")).partition(".")[0]
    'The smoothing paper gives 9 numbers'
    """
    return render(rescored(record, baseline, metric), form, detail)


def _request(methods: Any, own_code: Sequence[Any], axes: Any, options: dict[str, Any], stored: bool = False) -> Any:
    """`own_code` holds the estimators, the target rules and the combination rules."""
    # These load the trainers, which reading a file or a record does without.
    from mlpbench.benchmark.options import ComparisonRequest
    from mlpbench.benchmark.outside.code import OutsideCode

    estimators, rules, combine = ([Given(*one) for one in (its or {}).items()] for its in own_code)
    axes = {name: plain(_as_list(values)) for name, values in (axes or {}).items()}
    raw = _as_list(options.pop("raw", None) or ())
    outside = OutsideCode.of(estimators, rules, combine, axes, raw, options.pop("time_limit", None))
    given = {name: value for name, value in options.items() if value is not None}
    schedule: dict[str, Any] = {
        name: given.pop(name) for name in ("learning_rate", "max_epochs", "patience") if name in given
    }
    if "patience" in options:
        schedule["patience"] = options["patience"]  # None means never to stop early, as for the classifiers
    if unknown := set(given) - {"baseline", "metric", "runs", "folds", "repeats", "hidden", "members", "seed"}:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if "hidden" in given:
        given["hidden"] = np.atleast_1d(given["hidden"]).tolist()
    if methods is not None:
        methods = _as_list(methods) or [given.get("baseline", "mlp")]
    return ComparisonRequest(methods=methods or (), outside=outside, schedule=schedule, stored=stored, **given)


def _reading(options: dict[str, Any]) -> dict[str, Any]:
    """Takes those that concern the tables out of the options."""
    task: str | None = options.pop("task", None)
    if task not in (None, *TASKS):
        raise InputError(f"task must be {' or '.join(TASKS)}, not {task!r}")
    given = {"task": task, "split_twins": bool(options.pop("split_twins", False))}
    return {name: value for name, value in given.items() if value} | time_options(options.pop("time", None))


def _array_source(name: str, reading: dict[str, Any], X: Any, y: Any, groups: Any = None) -> ArraySource:
    return ArraySource(arrays=name, given=read_arrays(name, X, y, groups, ReadOptions(**reading)))


def _run(experiment: Experiment, runner: Runner, out: Place | None) -> Record:
    record = experiment.run_and_save(runner, Path(out)) if out else experiment.run(runner)
    _warn([f"{one.method} failed on {one.dataset}: {one.message}" for one in record.failures if one.method])
    return record


def _as_reading_options(options: dict[str, Any]) -> dict[str, Any]:
    """Columns may be given by position, and markers as numbers."""
    given = {name: value for name, value in options.items() if value is not None}
    given |= {name: [str(one) for one in _as_list(given[name])] for name in _LISTS if name in given}
    return given | ({"target": str(given["target"])} if "target" in given else {})


def _as_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | int | float) else list(value)


def _warn(sentences: Sequence[str]) -> None:
    for sentence in sentences:
        warnings.warn(sentence, stacklevel=3)
