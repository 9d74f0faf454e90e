import numpy as np
import pytest

from lmnet.analysis.expressions import formula, limits
from lmnet.analysis.space import quantities
from lmnet.errors import DataError
from lmnet.network import Variable

NAMES = ["engine speed", "NOx [g/kWh]", "lambda", "air-fuel", "e", "max", "p^2"]
VARIABLES = [*(Variable(name, 0, 1, 0) for name in NAMES), Variable("fuel", 0, 1, 0, levels=("a", "b"))]
X = np.array([[2.0, 3, 5, 7, 11, 13, 17, 0]])


def excesses(constraints):
    return [one(quantities(None, X, one.uses))[0].item() for one in limits(constraints, VARIABLES)]


@pytest.mark.parametrize(
    ("constraints", "expected"),
    [
        ("engine speed <= 1", [1]),
        (" Engine_Speed*2≥1e1 ", [6]),
        ("nox < 1 and `NOx [g/kWh]` = 2", [2, 1]),
        ("NOx [g/kWh] <= 1", [2]),
        ("1 < lambda^2 <= air-fuel - 1", [-24, 19]),
        ("max(max, e) + p^2 <= −1.5e-1", [30.15]),
        ({"nox": (1, None), "lambda": (-np.inf, 4)}, [-2, 1]),
        (["e >= 1", None, {"e": (0, 1)}], [-10, -11, 10]),
    ],
)
def test_constraints_as_people_type_them(constraints, expected):
    assert excesses(constraints) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lamda <= 1", "Did you mean 'lambda'"),
        ("nox <= 1,5", "decimals with a point"),
        ("nox <= 200 ppm", "no units"),
        ("nox", "must compare"),
        ("nox != 1", "must compare"),
        ("1 < 2", "one number with another"),
        ("fuel == 1", "is a category"),
        ("print(1) < nox", "may be used"),
        ("nox.real < 1", "may be used"),
        ("nox < 1 # + 5", "'#'"),
        ("nox" + "+1" * 900 + " < 1", "too many terms"),
        ("nox < " + "1" * 3000, "longer than"),
        ({"nox": 3}, "a pair"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(DataError, match=message):
        limits(text, VARIABLES)


def test_gradients_match_differences():
    one = formula("sqrt(e) * exp(-nox / lambda) + abs(1 - e) ^ log(nox) - min(nox, e) + 2 ** nox", VARIABLES, "test")
    value, gradient = one(quantities(None, X, one.uses, slopes=True))
    stepped = one(quantities(None, X + 1e-7 * np.eye(X.shape[1]), one.uses))[0]
    np.testing.assert_allclose(gradient[0], (stepped - value)[:, 0] / 1e-7, rtol=1e-5, atol=1e-6)
