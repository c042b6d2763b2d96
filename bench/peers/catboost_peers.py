"""CatBoost at its defaults, and with a tenth of its iterations. With `--raw` it handles categories itself."""

from typing import Any

from catboost import CatBoostClassifier, CatBoostRegressor

QUIET = {"verbose": 0, "allow_writing_files": False}
MANY_CLASSES = 15


class DefaultClassifier(CatBoostClassifier):  # type: ignore[misc]
    """It leaves the defaults on one bundled set, soybean, where its statistics of categories are too slow.

    They are kept for each of its 19 classes, and then 100 iterations take a minute. Its own one-hot splits serve there.
    """

    def fit(self, x: Any, y: Any) -> Any:
        if len(set(y)) > MANY_CLASSES:
            self.set_params(one_hot_max_size=255)
        return super().fit(x, y)


catboost_classifier = DefaultClassifier(**QUIET)
catboost_regressor = CatBoostRegressor(**QUIET)

# CatBoost raises its learning rate to suit the number of iterations.
catboost_100_classifier = CatBoostClassifier(iterations=100, **QUIET)
catboost_100_regressor = CatBoostRegressor(iterations=100, **QUIET)
