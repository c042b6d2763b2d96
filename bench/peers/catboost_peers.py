"""CatBoost at its defaults, and with a tenth of its iterations. With `--raw` it handles categories itself."""

from catboost import CatBoostClassifier, CatBoostRegressor

QUIET = {"verbose": 0, "allow_writing_files": False}

catboost_classifier = CatBoostClassifier(**QUIET)
catboost_regressor = CatBoostRegressor(**QUIET)

# CatBoost raises its learning rate to suit the number of iterations.
catboost_100_classifier = CatBoostClassifier(iterations=100, **QUIET)
catboost_100_regressor = CatBoostRegressor(iterations=100, **QUIET)
