"""Fitted objects as plain dictionaries, which name no class of ours. Model files and pickles both hold these."""

from dataclasses import fields
from pkgutil import resolve_name
from typing import Any

from mlpbench.core.errors import InputError
from mlpbench.migrations import RENAMED_FIELDS

FORMAT_VERSION = 4

# All that can be described. These names and the classes' fields are the format: a new field needs a default.
# A class is loaded when it is needed, for some bring the compiler with them, which takes longer than all else.
KINDS = {
    "model": "models.trained_model:TrainedModel",
    "intervals": "models.intervals:Intervals",
    "extrapolation": "models.intervals:Extrapolation",
    "layout": "data.columns.schema:Schema",
    "column": "data.columns.schema:Column",
    "encoder": "data.preprocessing.encoder:Encoder",
    "column code": "data.preprocessing.column_encoders:ScaledColumn",
    "lookup": "data.preprocessing.column_encoders:Lookup",
    "derived": "data.preprocessing.column_encoders:Derived",
    "side by side": "data.preprocessing.column_encoders:SideBySide",
    "category means": "core.category_means:CategoryMeans",
    "target scale": "core.target_scale:TargetScale",
    "net": "nets.net:Net",
    "net average": "methods.mlp:NetAverage",
    "one net": "methods.method:OneNet",
    "code": "methods.codes:Code",
    "member": "methods.ensembles.members:Member",
    "committee": "methods.ensembles.members:Committee",
    "regression": "methods.smoothing.fitted_regressors:Regression",
    "view": "auto_committee.nets:View",
    "blend": "auto_committee.committee:StackedCommittee",
    "log scale": "auto_committee.log_scale:LogScale",
    "trend": "auto_committee.trend:Trend",
    "viewers": "auto_committee.committee:NetGroup",
    "deep nets": "auto_committee.nets:TwoLayerNets",
    "trees": "auto_committee.trees:Trees",
    "net kind": "auto_committee.recipe:NetKind",
    "tree kind": "auto_committee.recipe:TreeKind",
    "auto committee": "migrations:FirstRecipeCommittee",
    "party": "migrations:FirstRecipeNets",
    "first recipe's kind": "migrations:FirstRecipeKind",
}
_KIND_OF = {f"mlpbench.{place}": kind for kind, place in KINDS.items()}
_STORED_NAMES = {today: stored for stored, today in RENAMED_FIELDS.items()}


def describe(value: Any) -> Any:
    """Arrays, and objects that are not ours, stay as they are."""
    if kind := _KIND_OF.get(f"{type(value).__module__}:{type(value).__name__}"):
        names: list[str] = list(getattr(value, "_fields", ())) or [field.name for field in fields(value)]
        parts = {_STORED_NAMES.get(name, name): describe(getattr(value, name)) for name in names}
        return {"kind": kind} | parts
    if type(value) is dict:
        return {"items": describe(list(value.items()))}
    return type(value)(map(describe, value)) if type(value) in (list, tuple) else value


def build(description: Any) -> Any:
    """The reverse of `describe`."""
    if type(description) in (list, tuple):
        return type(description)(map(build, description))
    if type(description) is not dict:
        return description
    if "kind" not in description:
        return dict(build(description["items"]))
    stored: dict[str, Any] = description
    parts = {RENAMED_FIELDS.get(name, name): build(part) for name, part in stored.items() if name != "kind"}
    built = resolve_name(f"mlpbench.{KINDS[description['kind']]}")(**parts)
    if hasattr(built, "validate"):  # what would be too slow to check whenever one is made
        built.validate()
    return built


def pickled_state(attributes: dict[str, Any]) -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, "attributes": describe(attributes)}


def attributes_from(state: dict[str, Any]) -> dict[str, Any]:
    """The reverse of `pickled_state`."""
    if (version := state["format_version"]) > FORMAT_VERSION:
        raise InputError(f"this pickle has format {version}, newer than this mlpbench's {FORMAT_VERSION}; upgrade it")
    return dict(build(state["attributes"]))
