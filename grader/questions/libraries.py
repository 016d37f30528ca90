"""What the tasks whose point is to write the algorithm forbid. NumPy and pandas stay allowed."""

READY_MADE = ("sklearn", "scipy", "statsmodels", "xgboost", "lightgbm", "catboost")
