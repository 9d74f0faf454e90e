"""The terms of a local model. A term is the tuple of the features it multiplies: (), (0,), (0, 0), (0, 2)."""

from collections.abc import Collection, Iterable
from itertools import combinations_with_replacement

from lmnet.errors import DataError

Term = tuple[int, ...]
Terms = tuple[Term, ...]

LOCAL_MODELS = ("constant", "linear", "sparse_quadratic", "quadratic")


def polynomial_terms(features: Iterable[int], degree: int, two_level: Collection[int] = ()) -> Terms:
    """All products up to a degree, but for powers of two-level features, which add nothing to the feature itself."""
    features = [int(feature) for feature in features]
    products = (term for order in range(degree + 1) for term in combinations_with_replacement(features, order))
    return tuple(term for term in products if not any(term.count(j) > 1 for j in term if j in two_level))


def local_terms(local: str, features: Iterable[int], two_level: Collection[int] = ()) -> Terms:
    if local not in LOCAL_MODELS:
        raise DataError(f"local={local!r} is not one of {', '.join(LOCAL_MODELS)}")
    if local == "sparse_quadratic":
        linear = polynomial_terms(features, 1)
        return linear + tuple(term * 2 for term in linear[1:] if term[0] not in two_level)
    return polynomial_terms(features, {"constant": 0, "linear": 1, "quadratic": 2}[local], two_level)
