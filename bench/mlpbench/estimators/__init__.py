"""The methods as scikit-learn estimators. Pickles name these modules, so they must not move."""

from mlpbench.estimators.auto_committee import AutoCommitteeClassifier
from mlpbench.estimators.auto_regressor import AutoCommitteeRegressor
from mlpbench.estimators.backprop import BackpropClassifier
from mlpbench.estimators.committee import CommitteeClassifier
from mlpbench.estimators.edr import EDRClassifier
from mlpbench.estimators.smoothed import SmoothedTargetClassifier
from mlpbench.estimators.soft_targets import SoftTargetClassifier

__all__ = [
    "AutoCommitteeClassifier",
    "AutoCommitteeRegressor",
    "BackpropClassifier",
    "CommitteeClassifier",
    "EDRClassifier",
    "SmoothedTargetClassifier",
    "SoftTargetClassifier",
]
