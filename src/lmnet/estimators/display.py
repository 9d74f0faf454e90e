"""How a fitted model prints, and shows in a notebook."""

import html
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lmnet.dynamics import DynamicModel
from lmnet.network import Model, Network, Variable

_MOST_ROWS = 30


class Displayed:
    """`repr` stays scikit-learn's, and so does every display of a model that is not fitted."""

    _model: Any

    if TYPE_CHECKING:

        @property
        def model_(self) -> Any: ...

    def __str__(self) -> str:
        if self._model is None:
            return repr(self)
        lines, table = summary(self.model_)
        left = {name: f"{{:<{max(len(name), *map(len, table[name]))}}}".format for name in ("name", "role")}
        text = table.to_string(
            index=False, formatters=left, header=[left.get(one, str)(one) for one in table], max_rows=_MOST_ROWS
        )
        return "\n".join([repr(self), *lines, "", *(line.rstrip() for line in text.split("\n"))])

    @property
    def _repr_html_(self) -> Callable[[], str]:
        return super()._repr_html_ if self._model is None else self._as_html  # type: ignore[misc]

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if self._model is None:
            return super()._repr_mimebundle_(**options)  # type: ignore[misc]
        return {"text/plain": str(self), "text/html": self._as_html()}

    def _as_html(self) -> str:
        lines, table = summary(self.model_)
        words = f"<p><b><code>{html.escape(repr(self))}</code></b><br>{'<br>'.join(map(html.escape, lines))}</p>"
        return words + table.to_html(index=False, border=0, max_rows=_MOST_ROWS)


def summary(model: Model | DynamicModel) -> tuple[list[str], pd.DataFrame]:
    """Sentences on the model's build, and a table of its variables as text."""
    if isinstance(model, DynamicModel):
        pace = f", a step every {model.dt:.4g} s" if model.dt else ""
        lines = [f"{_build(model.network)}, {_counted(len(model.fed_back), 'state')}{pace}.", model.guarantee]
        taps = list(dict.fromkeys(model.tap_names()))
        lines.append(f"It reads {', '.join(taps[:_MOST_ROWS])}{', ...' * (len(taps) > _MOST_ROWS)}.")
        rows = [*(_row(one, "input") for one in model.inputs), *(_row(one, "output") for one in model.outputs)]
    else:
        lines = [f"{one.variable.name}: {_build(one.network)}{_training_error(one)}." for one in model.outputs]
        shares = np.mean([one.importances for one in model.outputs], axis=0)
        rows = [
            _row(one, "input") | {"relevance": f"{share:.1%}"} for one, share in zip(model.inputs, shares, strict=True)
        ]
        rows += [_row(one.variable, "output") for one in model.outputs]
    table = pd.DataFrame(rows).fillna("")
    return list(filter(None, lines)), table.loc[:, (table != "").any()]


def _build(network: Network) -> str:
    members = len(network.members)
    return _counted(network.n_local_models, "local model") + f" in a committee of {members}" * (members > 1)


def _training_error(output: Any) -> str:
    if len(output.growths) > 1:
        return ""
    stage = output.growths[0].stage
    error = f"{stage.training_error * output.network.scale[0]:.3g} {output.variable.unit}".rstrip()
    return f", {stage.effective_parameters:,.0f} effective parameters, training error {error}"


def _row(variable: Variable, role: str) -> dict[str, str]:
    ends = ("", "") if variable.levels else (f"{variable.low:.5g}", f"{variable.high:.5g}")
    levels = ", ".join(variable.levels[:5]) + ", ..." * (len(variable.levels) > 5)
    return {
        "name": variable.name,
        "role": role,
        "unit": variable.unit,
        "from": ends[0],
        "to": ends[1],
        "levels": levels,
    }


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
