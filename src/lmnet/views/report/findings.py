"""What is wrong with a table, in plain words."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from lmnet.network.arrays import Array, Indices
from lmnet.views import thinning, trust
from lmnet.views.report.document import percent
from lmnet.views.subject import Subject
from lmnet.views.text import amount, counted, joined, name_of

CHECKS = (
    "The checks cover missing values, repeated rows, outliers, drift, and inputs that are constant or move together."
)
_CHECKED_ROWS = 20_000
_OUTLYING = 6  # Standard deviations.
_NEIGHBOURS = 40
_ALIKE = 0.98

Sets = dict[str, Subject]


def findings(outputs: Sequence[Sets]) -> list[str]:
    """`outputs` has each output's subjects by role."""
    lines = [*_of_inputs(outputs[0])]
    for sets in outputs:
        lines += [*_outliers(sets["training"]), *_of_target(sets)]
    return lines


def _of_inputs(sets: Sets) -> Iterator[str]:
    training = sets["training"]
    inputs, rows = training.inputs, training.data
    hashes = _hashes(training)
    if (repeats := int(hashes.duplicated().sum())) > 0.02 * len(rows):
        yield (
            f"{repeats:,} of the {len(rows):,} training rows repeat another row exactly. If they are copies and not "
            "new measurements, the held-out error is too hopeful."
        )
    if constant := [name_of(one) for one in inputs if one.low == one.high]:
        yield f"The model cannot learn the effect of {joined(constant)}, which never changed."
    varying = [column for column in sorted(training.ranked()) if not inputs[column].levels]
    if len(rows) < 5 * len(training.ranked()) or len(rows) < 20:
        yield (
            f"{counted(len(rows), 'row')} are few for {counted(len(inputs), 'input')}, "
            "so the expected error is itself uncertain."
        )
    elif varying:
        some = thinning.sample(len(rows), _CHECKED_ROWS)
        table = np.column_stack([rows.X[some][:, varying], rows.y[some]])
        table = (table - table.mean(axis=0)) / (np.ptp(table, axis=0) + 1e-300)
        table /= np.linalg.norm(table, axis=0) + 1e-300
        alike, names = np.abs(table.T @ table), [name_of(inputs[column]) for column in varying]
        pairs = [f"{names[i]} with {names[j]}" for i, j in np.argwhere(np.triu(alike[:-1, :-1], 1) > _ALIKE)]
        if pairs:
            yield f"Some inputs move together, so their effects cannot be told apart: {joined(pairs, 4)}."
        if len(varying) > 1 and alike[-1, :-1].max() > 0.99999:
            yield (
                f"{names[int(alike[-1, :-1].argmax())]} is all but a copy of {name_of(training.target)}. "
                "Leave it out if it will not be known when you predict."
            )
    for role in sorted({"validation", "test"} & set(sets)):
        other = sets[role].data
        outside = np.mean(trust.extrapolation(training.model, other.X[thinning.sample(len(other), _CHECKED_ROWS)]) > 1)
        if outside > 0.1:
            yield f"{percent(outside)} of the {role} rows lie outside the training data, where the model extrapolates."
        if (seen := int(_hashes(sets[role]).isin(hashes).sum())) > 0.02 * len(other):
            yield f"{seen:,} of the {len(other):,} {role} rows are also training rows, so their error is too hopeful."


def _outliers(subject: Subject) -> Iterator[str]:
    sizes, target = np.abs(subject.residuals), subject.target
    # The 90th percentile of a normal error is 1.645 standard deviations.
    usual = max(float(np.quantile(sizes, 0.9)) / 1.645, 2e-3 * float(np.std(subject.data.y)), 1e-9 * abs(target.high))
    rows = thinning.worst(subject.residuals, min(int(np.sum(sizes > _OUTLYING * usual)), _CHECKED_ROWS))
    if len(rows):
        # Where the noise is large, a large residual is no outlier.
        rows = rows[sizes[rows] > _OUTLYING * _noise_near(subject, rows)]
    if len(rows):
        numbers = [f"{number:,}" for number in subject.data.numbers[rows[:5]]]
        which = f"row{'s' * (len(rows) > 1)} {joined(numbers)}{', among others' * (len(rows) > 5)}"
        yield (
            f"In {counted(len(rows), 'training row')}, {name_of(target)} is far from what the rest of the data "
            f"suggests, by up to {amount(sizes[rows[0]], target)}. Check data {which}."
        )


def _noise_near(subject: Subject, rows: Indices) -> Array:
    """From the neighbours' median residual, since the model's own estimate is swollen by the outliers themselves."""
    columns, some = subject.ranked()[:5] or [0], thinning.sample(len(subject.data), _CHECKED_ROWS)
    X = subject.data.X[np.concatenate([some, rows])][:, columns]
    X = X / (np.ptp(X, axis=0) + 1e-300) * np.sqrt(subject.output.importances[columns] + 1e-3)
    _, near = KDTree(X[: len(some)]).query(X[len(some) :], range(1, min(_NEIGHBOURS, len(some)) + 1))
    return np.median(np.abs(subject.residuals[some][near]), axis=1) / 0.6745


def _of_target(sets: Sets) -> Iterator[str]:
    training = sets["training"]
    target, name, errors = training.target, name_of(training.target), training.residuals
    if target.low == target.high:
        yield f"{name} never changed, so there was nothing to learn."
        return
    spread = float(np.std(training.data.y))
    if len(errors) >= 50 and training.error > 0.02 * spread:
        signs = np.sign(errors - np.median(errors))
        if np.mean(signs[1:] * signs[:-1]) > max(0.35, 4 / np.sqrt(len(errors))):
            yield (
                f"Neighbouring rows have similar errors in {name}, as in sweeps, time series or a drifting rig. "
                "Held-out rows then flatter the model, unless whole runs are held out as groups."
            )
    unseen = sets.get("validation") or sets.get("held-out")
    if unseen is not None and "test" in sets and sets["test"].error > max(2 * unseen.error, 0.01 * spread):
        yield (
            f"The error in {name} is {amount(sets['test'].error, target)} on the test rows, but "
            f"{amount(unseen.error, target)} on the {unseen.data.role} rows. "
            "The test data differs from the training data."
        )


def _hashes(subject: Subject) -> pd.Series:
    return pd.util.hash_pandas_object(pd.DataFrame(subject.data.X).assign(y=subject.data.y), index=False)
