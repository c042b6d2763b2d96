"""The strong committee with one ingredient taken out, as outside estimators. Run them with --raw."""

from dataclasses import replace

from mlpbench import AutoCommitteeClassifier, AutoCommitteeRegressor
from mlpbench.methods.auto.method import AutoCommitteeMethod
from mlpbench.methods.auto.recipe import RECIPES, NetKind, TreeKind


def _only(sort):
    return lambda recipe: replace(recipe, kinds=tuple(kind for kind in recipe.kinds if isinstance(kind, sort)))


def _without_ramps(recipe):
    kinds = (kind._replace(view="scaled") if isinstance(kind, NetKind) else kind for kind in recipe.kinds)
    return replace(recipe, kinds=tuple(dict.fromkeys(kinds)))


CHANGES = {
    "whole": lambda recipe: recipe,
    "no_trees": _only(NetKind),
    "no_nets": _only(TreeKind),
    "no_ramps": _without_ramps,
    "no_weighting": lambda recipe: replace(recipe, blends=False),
    "no_copies": lambda recipe: replace(recipe, refits=1),
}


class Changed:
    def __init__(self, change="whole"):
        super().__init__()
        self.change = change

    def _method(self, task):
        return AutoCommitteeMethod(task, CHANGES[self.change](RECIPES[task]))


class Classifier(Changed, AutoCommitteeClassifier):
    pass


class Regressor(Changed, AutoCommitteeRegressor):
    pass


for name in CHANGES:
    globals()[f"{name}_classifier"], globals()[f"{name}_regressor"] = Classifier(name), Regressor(name)
