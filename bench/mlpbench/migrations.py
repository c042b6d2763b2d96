"""All that opens what earlier releases stored: records, model files and pickles. tests/fixtures/ has some of each.

Every layer may call on it, so it imports none of them, and names their classes only as text.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass, replace
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Model = TypeVar("Model")

# Records

_FORMAT_1_RULES = ("best", "average", "weighted", "probability", "product", "vote")
_FORMAT_1_METHODS = (
    *("mlp", "mlp_st", "mlp_continued", "edr", "majority", "logistic"),
    *(f"{ensemble}/{rule}" for ensemble in ("init", "subsets") for rule in _FORMAT_1_RULES),
)
_PARTS_OF_ALL = {"table1", "figures", "claims", "audit"}
_DIGITS_UP_TO_FORMAT_3 = {"vote_ties": "probability", "resampled": "digits"}


def migrated_record(record: dict[str, Any]) -> dict[str, Any]:
    """Its content in today's format. A step only adds what its release left unsaid; other new keys have defaults."""
    for step in (_record_from_1, _record_from_2, _record_from_3, _record_from_4)[record["format_version"] - 1 :]:
        record = step(record)
    return record


def _record_from_1(record: dict[str, Any]) -> dict[str, Any]:
    """A claim's statement and data stood only in its text and id, and a sweep's control only in its cell."""
    claims = [
        {"statement": claim["text"].rpartition(" (")[0] or claim["text"], "data": claim["id"].partition("/")[2]} | claim
        for claim in record.get("claims", ())
    ]
    controls = {
        cell["dataset"]: {"continued": cell["params"]}
        for cell in record["cells"]
        if cell["method"] == "mlp_continued" and record["experiment"] in ("sweep", "table1")
    }
    sweeps = [controls.get(sweep["dataset"], {}) | sweep for sweep in record.get("sweeps", ())]
    record = record | {"claims": claims, "sweeps": sweeps}
    return _with_settings(record, methods=list(_FORMAT_1_METHODS)) if record["experiment"] == "compare" else record


def _record_from_2(record: dict[str, Any]) -> dict[str, Any]:
    is_comparison = record["experiment"] in ("compare", "suite", "beyond")
    return _with_settings(record, encoding=1, recipe=1) if is_comparison else record


def _record_from_3(record: dict[str, Any]) -> dict[str, Any]:
    settings = _with_digit_setups(record.get("settings", {}), lambda setup: _DIGITS_UP_TO_FORMAT_3 | setup)
    if record["experiment"] == "independence" and settings["digits"]:
        settings["digits"] = _DIGITS_UP_TO_FORMAT_3 | settings["digits"]
    if settings.get("file"):
        settings["file"] = _as_up_to_format_3(settings["file"])
    if "sources" in settings:
        settings["sources"] = {name: _as_up_to_format_3(source) for name, source in settings["sources"].items()}
    return record | {"settings": settings}


def _as_up_to_format_3(source: dict[str, Any]) -> dict[str, Any]:
    """Up to format 3, neither dates nor duplicates changed a file's splits unasked, nor counts its task."""
    if "path" not in source:
        return source
    return {"no_time": True, "split_twins": not source.get("keep_twins_together"), "counts_are_classes": True} | source


def _record_from_4(record: dict[str, Any]) -> dict[str, Any]:
    """A file keeps its task and its column of time, though the rules that find them have changed."""
    if record["format_version"] < 4:  # the step from 3 has fixed both
        return record
    settings = dict(record.get("settings", {}))

    def as_recorded(source: dict[str, Any], cells: list[dict[str, Any]]) -> dict[str, Any]:
        if "path" not in source:
            return source
        has_classes = any(cell["metric"] in ("accuracy", "error") for cell in cells)
        return source | {"counts_are_classes": has_classes, "earlier_time_names": True}

    if settings.get("file"):
        settings["file"] = as_recorded(settings["file"], record["cells"])
    if "sources" in settings:
        settings["sources"] = {
            name: as_recorded(source, [cell for cell in record["cells"] if cell["dataset"] == name])
            for name, source in settings["sources"].items()
        }
    return record | {"settings": settings}


def earlier_test_to_train(settings: dict[str, Any]) -> float:
    """A record of format 1 or 2 does not say how many rows a run tested, but only its folds. A holdout is a fifth."""
    return 1 / ((settings.get("folds") or 5) - 1)


def was_taken_for_a_date(kind: str, words: Sequence[str]) -> bool:
    """In format 4, a column of that kind with those words in its name."""
    is_named = bool(words) and words[-1] in ("date", "datetime", "timestamp", "year", "yr")
    return kind == "date" or (kind == "number" and is_named and {"per", "to"}.isdisjoint(words))


def with_todays_defaults(settings: dict[str, Any]) -> list[dict[str, Any]]:
    """What the command that made a record of the digits up to format 3 means today: if it named `nist`, and if not."""

    def renewed(default_digits: str, setup: dict[str, Any]) -> dict[str, Any]:
        if setup.get("vote_ties") != "probability":
            return setup
        dataset = default_digits if setup["dataset"] == "nist" else setup["dataset"]
        resampled = "digits" if dataset == "nist" else "writers"
        return setup | {"dataset": dataset, "vote_ties": "rank", "resampled": resampled}

    candidates = [_with_digit_setups(settings, partial(renewed, digits)) for digits in ("nist", "nist-1992")]
    return [candidate for candidate in candidates if candidate != settings]


def without_earlier_recipe(record: Model, recipe: int) -> tuple[Model, str]:
    """All that is free of a recipe of the strong committee which cannot be trained again; and words for the rest."""
    old: Any = record
    ours = {"auto_committee", "auto_committee_quick"} - set(old.settings.get("estimators", ()))
    names = sorted(ours & {cell.method for cell in old.cells})
    if not names or old.settings.get("recipe") == recipe:
        return record, ""
    is_baseline = old.settings.get("baseline") in names
    cells = [one for one in old.cells if one.method not in names and not (is_baseline and one.metric == "difference")]
    series = {key: values for key, values in old.series.items() if key.rpartition("/")[2] not in names}
    left = f"{len(old.cells) - len(cells):,} cells{' and the ranking' if old.ranking else ''}"
    controls = [one for one in old.controls if one.control not in names]
    # Every rank and corrected p hangs on every method.
    return old.but(
        cells=cells, series=series, controls=controls, ranking=None
    ), f"{left}, which rest on an earlier recipe of {' and '.join(names)}"


def without_corrected_statistics(record: Model, rerun: Any) -> tuple[Model, str]:
    """Without the claims and intervals that have been revised since, and words for them. The runs underneath stay."""
    old: Any = record
    revisions = {claim.id: claim.evidence.revision for claim in rerun.claims}
    claims = [claim for claim in old.claims if revisions.get(claim.id, 0) <= claim.evidence.revision]
    # Up to format 4, intervals on fixed test rows took no notice of groups.
    datasets = set(rerun.provenance.get("groups_resampled", ())) - set(old.provenance.get("groups_resampled", ()))
    now = {cell.name: cell for cell in rerun.cells if cell.dataset in datasets and cell.metric == "difference"}
    cells = [
        cell.but(interval=now[cell.name].interval, verdict=now[cell.name].verdict) if cell.name in now else cell
        for cell in old.cells
    ]
    counts = {"claim": len(old.claims) - len(claims), "difference": len(now)}
    words = " and ".join(f"{count:,} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count)
    return old.but(claims=claims, cells=cells), words


def _with_settings(record: dict[str, Any], **unsaid: Any) -> dict[str, Any]:
    return record | {"settings": unsaid | record["settings"]}


def _with_digit_setups(settings: dict[str, Any], change: Callable[[dict[str, Any]], dict[str, Any]]) -> dict[str, Any]:
    """Also in the four parts of a record of `all`."""
    parts = {key: _with_digit_setups(settings[key], change) for key in settings.keys() & _PARTS_OF_ALL}
    setups = {"committees": list(map(change, settings["committees"]))} if "committees" in settings else {}
    return settings | parts | setups


# Model files

# By the name under which a field is stored, what its class calls it today.
RENAMED_FIELDS = {"layout": "schema", "classifier": "predictor", "is_tick": "is_indicator", "viewers": "net_groups"}


def migrated_model(model: Model, version: int) -> Model:
    """In format 1 only the encoder knew how large a column's numbers were: below twice their `magnitude`."""
    if version > 1:
        return model
    old: Any = model
    columns = [
        replace(column, reaches_hundreds=2 * getattr(code, "magnitude", 0) > 100)
        for column, code in zip(old.schema.columns, old.encoder.codes, strict=True)
    ]
    new: Model = replace(old, schema=replace(old.schema, columns=tuple(columns)))
    return new


class FirstRecipeKind(NamedTuple):
    """A key of `shares_`."""

    view: str
    rate: float
    decay: float
    sparsity: float
    swaps: float
    favours_relevant: bool


@dataclass(frozen=True, eq=False)
class FirstRecipeNets:
    """The nets that share a view, each with its share of the vote. They have ReLU units and a softmax."""

    view: Any
    nets: Sequence[Any]
    shares: NDArray[Any]

    def weighted_probabilities(self, x: NDArray[Any]) -> NDArray[Any]:
        seen, total = self.view(x).astype(np.float64), np.zeros((len(x), self.nets[0].outputs))
        for net, share in zip(self.nets, self.shares, strict=True):
            logits = _layer(np.maximum(_layer(seen, net.hidden_weights), 0), net.output_weights)
            odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
            total += share * odds / odds.sum(axis=1, keepdims=True)
        return total


def _layer(x: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
    """Without BLAS, whose last bits for a row depend on how many rows there are."""
    return np.asarray(np.einsum("ri,ui->ru", x, weights[:, :-1].astype(np.float64)) + weights[:, -1])


@dataclass(frozen=True, eq=False)
class FirstRecipeCommittee:
    """The strong committee of model format 1. It can answer, and no longer be trained."""

    parties: Sequence[FirstRecipeNets]
    sharpness: float  # the power to which the blend is raised

    answers_its_likeliest: ClassVar[bool] = True

    def predict(self, x: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(self.probabilities(x).argmax(axis=1))

    def probabilities(self, x: NDArray[Any]) -> NDArray[Any]:
        blended = np.sum([party.weighted_probabilities(x) for party in self.parties], axis=0)
        odds = (blended**self.sharpness).clip(1e-12)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


# Pickles. Those of the first three releases name inner classes. Later ones name none, so these tables are complete.

_MOVED_MODULES = {
    "category_means": "core.category_means",
    "data.column_codes": "data.preprocessing.column_encoders",
    "data.dataset": "data.columns.schema",
    "data.encoding": "data.preprocessing.encoder",
    "data.files.new_rows": "data.columns.schema",
    "data.named.samples": "data.datasets.samples",
    "data.samples": "data.datasets.samples",
    "data.schema": "data.columns.schema",
    "errors": "core.errors",
    "methods.auto.blend": "auto_committee.committee",
    "methods.auto.committee": "migrations",
    "methods.auto.members": "migrations",
    "methods.auto.recipe": "auto_committee.recipe",
    "methods.auto.released.committee": "migrations",
    "methods.auto.released.members": "migrations",
    "methods.auto.views": "auto_committee.nets",
    "methods.committee": "methods.ensembles.members",
    "methods.committee.members": "methods.ensembles.members",
    "methods.core.amounts": "methods.mlp",
    "methods.core.codes": "methods.codes",
    "methods.core.fitted": "methods.method",
    "methods.fitted": "methods.method",
    "methods.net": "nets.net",
    "methods.regression": "methods.smoothing.fitted_regressors",
    "methods.target_rules": "methods.smoothing.target_rules",
    "models.model": "models.trained_model",
    "records.record": "core.records.record",
    "target_scale": "core.target_scale",
    "training.deep_nets": "auto_committee.nets",
    "training.net": "nets.net",
    "training.trees": "auto_committee.trees",
}
_RENAMED_CLASSES = {
    "AutoCommittee": "FirstRecipeCommittee",
    "Blend": "StackedCommittee",
    "ColumnCode": "ScaledColumn",
    "_ColumnCode": "ScaledColumn",
    "DeepNets": "TwoLayerNets",
    "FileLayout": "Schema",
    "Kind": "FirstRecipeKind",
    "Party": "FirstRecipeNets",
    "ViewNets": "FirstRecipeNets",
    "Viewers": "NetGroup",
}


def spec_of_moved(name: str) -> ModuleSpec | None:
    """For the import system: a stand-in for a module that has moved, or for a package that held one."""
    is_known = any(f"mlpbench.{old}.".startswith(f"{name}.") for old in _MOVED_MODULES)
    return ModuleSpec(name, _StandInLoader(), is_package=True) if is_known else None  # type: ignore[arg-type]


class _StandInLoader:
    def create_module(self, _spec: ModuleSpec) -> None:
        """A blank one will do."""

    def exec_module(self, module: ModuleType) -> None:
        if home := _MOVED_MODULES.get(module.__name__.removeprefix("mlpbench.")):
            vars(module)["__getattr__"] = partial(_moved_object, import_module(f"mlpbench.{home}"))


def _moved_object(home: ModuleType, name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    found = getattr(home, _RENAMED_CLASSES.get(name, name))
    if not (isinstance(found, type) and is_dataclass(found)):
        return found

    def become_todays(self: Any, state: dict[str, Any]) -> None:
        object.__setattr__(self, "__class__", found)
        vars(self).update({RENAMED_FIELDS.get(field, field): value for field, value in state.items()})

    return type(name, (found,), {"__setstate__": become_todays})


def migrate_estimator(estimator: Any) -> None:
    """Give it what the first releases' estimators lacked."""
    attributes = vars(estimator)
    if "committee_" in attributes and "time" in estimator._get_param_names():
        attributes.setdefault("method_", "auto_committee")
        attributes.setdefault("intervals_", None)
    if "n_features_in_" in attributes:
        attributes.setdefault("trivial_answer_", None)
        attributes.setdefault("fingerprint_", None)
    if "columns_" in attributes and "schema_" not in attributes:
        schema = estimator._schema()
        columns = [replace(old, name=name) for old, name in zip(attributes["columns_"], schema.names, strict=False)]
        attributes["schema_"] = replace(schema, columns=tuple(columns))
