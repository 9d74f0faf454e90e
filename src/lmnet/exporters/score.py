"""The extrapolation score, in the language of `expressions`."""

from functools import partial, reduce

import numpy as np

from lmnet.exporters import expressions as ex
from lmnet.exporters.expressions import Value
from lmnet.exporters.networks import scaled
from lmnet.network.statistics import Domain, View

_square = partial(ex.elementwise, "square")


def extrapolation(domain: Domain, column: Value, single: bool) -> Value:
    x = ex.argument("x", len(column))
    u = scaled(x, domain.middle, 1 / domain.half, single).named("scaled", "Each input's range becomes -1 to 1")
    squares = [ex.fold("max", "by_range", _square(u).row)]
    if len(domain.slabs):
        weights, offsets = ex.table("slab_weights", domain.slabs[:, 1:]), ex.table("slab_offsets", domain.slabs[:, 0])
        across = ex.affine("across", weights, u, offsets, "Correlated inputs lie in slabs")
        squares.append(ex.fold("max", "by_slabs", _square(across).row))
    squares += [_nearest_ball(view, u, k) for k, view in enumerate(domain.views, 1)]
    largest = reduce(lambda a, b: ex.elementwise("larger", a, b), squares).named("largest", "The worst of them counts")
    routine = ex.Routine("outsideness", "The extrapolation score", x, ex.elementwise("sqrt", largest))
    return ex.call(routine, column, "score")


def _nearest_ball(view: View, u: Value, k: int) -> Value:
    note = f"View {k}: balls cover the data in {len(view.projection)} dimension(s)"
    point = ex.affine(f"point_{k}", ex.table(f"projection_{k}", view.projection), u, ex.number(0), note)
    distances = ex.fold("sum", f"distances_{k}", _square(point.row - ex.table(f"centres_{k}", view.centres)))
    weights = ex.table(f"weights_{k}", 1 / np.square(view.radii, dtype=float))
    return ex.fold("min", f"by_view_{k}", (distances * weights).named(f"relative_{k}").row)
