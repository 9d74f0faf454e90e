"""A dynamic model's local models, as difference equations in the user's units."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lmnet.analysis.local_models import in_user_units, term_name
from lmnet.analysis.situations import visited_taps
from lmnet.dynamics import DynamicModel
from lmnet.network import Network, Variable


def local_dynamics_table(model: DynamicModel) -> pd.DataFrame:
    """A row for each local model and each signal that it computes, under the headings share, centre and coefficient."""
    network, points, rows = model.network, visited_taps(model), {}
    taps = [Variable(name, 0, 0, 0) for name in model.tap_names()]
    names = model.signal_names()[len(model.inputs) :][: network.n_outputs]
    names = [f"{name}[t{'+1' * (k >= len(model.outputs))}]" for k, name in enumerate(names)]
    for index, member in enumerate(network.members):
        weights = Network((member,), network.offset, network.scale).validity(points) + 1e-300
        centres = weights.T @ points / weights.sum(axis=0)[:, None]
        for k in np.flatnonzero(member.coefficients.any(axis=(0, 2))):
            polynomial = in_user_units(replace(member, coefficients=member.coefficients[:, [k]]), taps, centres)
            # A committee takes the mean of its members, but a member's own states are its alone.
            alone = not any(one.coefficients[:, k].any() for one in network.members if one is not member)
            scale = network.scale[k] / (len(network.members) if alone else 1)
            for regime, share in enumerate(weights.sum(axis=0) / weights.sum()):
                row = {("share", ""): share}
                row |= {("centre", taps[j].name): centres[regime, j] for j in member.input_map.sources}
                for factors, values in polynomial.items():
                    offset = 0 if factors else network.offset[k]
                    row["coefficient", term_name(factors, taps)] = offset + scale * values[regime]
                rows[index, regime, names[k]] = row
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["member", "regime", "signal"])
    headings = ["share", "centre", "coefficient"]
    table = table[sorted(table.columns, key=lambda column: headings.index(column[0]))]
    table = table.fillna({column: 0.0 for column in table if column[0] == "coefficient"})
    table = table.sort_index(level=["member", "regime"], sort_remaining=False, kind="stable")
    return table if len(network.members) > 1 else table.droplevel("member")
