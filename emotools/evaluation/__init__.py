"""Score columns, metrics, cross-validation, and the evaluation of scores against gold values."""
