"""The functions of `lmnet.plot` for static models."""

from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd
from plotly.graph_objects import Figure

from lmnet.errors import DataError
from lmnet.estimators.result import Result
from lmnet.views import comparing
from lmnet.views.given import subjects
from lmnet.views.static import coefficients as terms
from lmnet.views.static import conditioning, errors, surface
from lmnet.views.static import regimes as places
from lmnet.views.static import sections as cuts
from lmnet.views.static import sizes as growth
from lmnet.views.static import tree as splits
from lmnet.views.subject import Column, Subject

Inputs = Column | Sequence[Column] | None


def model(
    model: Any,
    data: Any = None,
    y: Any = None,
    *,
    inputs: Inputs = None,
    at: Any = None,
    output: Column = 0,
    kind: Literal["surface", "map"] = "surface",
) -> Figure:
    """The model as a curve over one input, or a surface or map over two, with its data."""
    if kind not in ("surface", "map"):
        raise DataError(f"kind={kind!r} is neither 'surface' nor 'map'.")
    subject = subjects(model, data, y, output)[0]
    free, point = subject.free(inputs, 2), subject.point(at)
    if len(free) == 1:
        return cuts.curve([subject], point, free[0]).figure()
    return (
        surface.surface([subject], point, free) if kind == "surface" else surface.contour_map(subject, point, free)
    ).figure()


def sections(model: Any, at: Any = None, *, inputs: Inputs = None, output: Column = 0, coverage: float = 0.9) -> Figure:
    """The model along each input through an operating point, with intervals and the extrapolated part shaded."""
    subject = subjects(model, None, None, output)[0]
    columns = None if inputs is None else subject.free(inputs, len(subject.inputs))
    return cuts.sections([subject], subject.point(at), columns, coverage).figure()


def partition(
    model: Any,
    data: Any = None,
    y: Any = None,
    *,
    inputs: Inputs = None,
    at: Any = None,
    output: Column = 0,
    member: int = 0,
) -> Figure:
    """The regimes: their validities over one input, or their areas over two."""
    subject = _single(model, data, y, output, member)
    return places.partition(subject, subject.point(at), subject.free(inputs, 2, places.scheduling(subject))).figure()


def regimes(model: Any, *, inputs: Inputs = None, output: Column = 0, member: int = 0) -> Figure:
    """The regimes as ellipsoids in three scheduling variables."""
    subject = _single(model, None, None, output, member)
    return places.ellipsoids(subject, subject.free(inputs, 3, places.scheduling(subject))).figure()


def tree(model: Any, *, output: Column = 0, member: int = 0) -> Figure:
    """The splits that made the regimes."""
    return splits.tree(_single(model, None, None, output, member)).figure()


def coefficients(model: Any, *, output: Column = 0, member: int = 0) -> Figure:
    """The local models' coefficients by regime, in the units of the data."""
    return terms.coefficients(_single(model, None, None, output, member)).figure()


def relevance(model: Any, *, output: Column = 0) -> Figure:
    """Each input's share of the model's variation."""
    return terms.relevance(subjects(model, None, None, output)[0]).figure()


def singular_values(model: Any, data: Any = None, y: Any = None, *, output: Column = 0, member: int = 0) -> Figure:
    """How well the data determines the coefficients."""
    return conditioning.singular_values(_single(model, data, y, output, member)).figure()


def fit(model: Any, data: Any = None, y: Any = None, *, output: Column = 0) -> Figure:
    """Measured against predicted."""
    return errors.fit(subjects(model, data, y, output)).figure()


def residuals(model: Any, data: Any = None, y: Any = None, *, against: Column = "row", output: Column = 0) -> Figure:
    """The residuals against "row", "predicted" or an input, with their histogram and the errors the model expects."""
    return errors.residuals(subjects(model, data, y, output)[0], against=against).figure()


def sizes(model: Any, *, output: Column = 0) -> Figure:
    """Error and criterion against size, with the choice marked. Of a result, for every method."""
    subject = subjects(model, None, None, output)[0]
    return growth.sizes(comparing.methods(model, output) if isinstance(model, Result) else [subject]).figure()


def comparison(result: Any) -> Figure:
    """The errors of every method of `train` or `identify`."""
    return comparing.errors(_result(result)).figure()


def folds(result: Any) -> Figure:
    """The errors by fold, of a result or of a `cross_validation_summary`."""
    if isinstance(result, pd.DataFrame) and {"mean", "variance"} <= set(result.index):
        return comparing.summary_folds(result).figure()
    return comparing.folds(_result(result)).figure()


def _single(model: Any, data: Any, y: Any, output: Column, member: int) -> Subject:
    return subjects(model, data, y, output, readable=True)[0].member(member)


def _result(given: Any) -> Result:
    if not isinstance(given, Result):
        raise DataError(f"This figure takes what lmnet.train returned, not a {type(given).__name__}.")
    return given
