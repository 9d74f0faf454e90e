"""The scikit-learn classes, `train` and `identify`: names, validation, options and parallel jobs."""
