"""Figures of models and results. Each function returns a Plotly figure.

Those that share a parameter take it the same way:

    model: A fitted model, a model file, or a result of `train` or `identify`, which brings its data along.
    data: A table or file with the inputs and the target, or X if y follows. For a dynamic model, records.
        With a result, also "training", "held-out", "validation" or "test".
    inputs: The free inputs, by name or position. The most relevant ones if left out.
    at: The operating point, as {name: value}. Other inputs are at their training medians.
    output: Which of several outputs, by name or position.
    member: Which member of a committee.
"""

from lmnet.views.dynamic.public import correlations, horizon, phase, poles, simulation, static_curves, steps
from lmnet.views.static.public import (
    coefficients,
    comparison,
    fit,
    folds,
    model,
    partition,
    regimes,
    relevance,
    residuals,
    sections,
    singular_values,
    sizes,
    tree,
)

__all__ = [
    "coefficients",
    "comparison",
    "correlations",
    "fit",
    "folds",
    "horizon",
    "model",
    "partition",
    "phase",
    "poles",
    "regimes",
    "relevance",
    "residuals",
    "sections",
    "simulation",
    "singular_values",
    "sizes",
    "static_curves",
    "steps",
    "tree",
]
