"""lmnet show"""

from typing import Annotated, Any

from typer import Option

import lmnet
from lmnet.cli.arguments import ModelFile
from lmnet.cli.console import counted, print_table, say

_MOST_SHOWN = 12


def show(
    model: ModelFile,
    every: Annotated[bool, Option("--all", help="List every local model, not only the largest.")] = False,
) -> None:
    """Describe a saved model: its variables, regimes and coefficients."""
    estimator = lmnet.load(model)
    content = estimator.model_
    options = ", ".join(f"{name}={value}" for name, value in content.options.items() if value is not None)
    say(f"{content.method}({options})")
    say()
    if hasattr(estimator, "simulate"):
        _print_variables("input", content.inputs)
        _print_variables("output", content.outputs)
        _print_dynamics(estimator, every)
        return
    _print_variables("input", content.inputs, estimator.feature_importances_)
    _print_variables("target", [output.variable for output in content.outputs])
    for position in range(len(content.outputs)):
        _print_local_models(estimator.output(position), every)


def _print_variables(role: str, variables: Any, importances: Any = None) -> None:
    headings = [role, "unit", "from", "to", "levels", "importance"]
    rows = [
        [
            variable.name,
            variable.unit or None,
            *((None, None) if variable.levels else (variable.low, variable.high)),
            ", ".join(variable.levels) or None,
            None if importances is None else round(float(importances[position]), 3),
        ]
        for position, variable in enumerate(variables)
    ]
    used = [column for column in range(len(headings)) if any(row[column] is not None for row in rows)]
    if rows:
        print_table([headings[column] for column in used], [[row[column] for column in used] for row in rows])
        say()


def _print_dynamics(estimator: Any, every: bool) -> None:
    import numpy as np

    from lmnet.estimators.display import summary

    model = estimator.model_
    for line in summary(model)[0]:
        say(line)
    if model.integrating:
        say("The outputs integrate, or nearly: a constant input can make them ramp.")
    for variable in () if model.integrating else model.inputs:
        table = estimator.linearizations(variable.name, np.linspace(variable.low, variable.high, 5))
        table = table.drop(columns=table.select_dtypes(object).columns).astype({"stable": str})
        others = ", with the other inputs at their medians" * (len(model.inputs) > 1)
        say()
        say(f"Steady states along {variable.name}{others}. Times are in {'seconds' if model.dt else 'samples'}.")
        print_table(list(table), table.itertuples(index=False))
    say()
    table, committee = estimator.local_models(), len(model.network.members) > 1
    if not every and (committee or len(table) > 2 * _MOST_SHOWN):
        say("Add --all to list the local models' equations.")
        return
    for member, own in table.groupby("member") if committee else [(None, table)]:
        say(f"Local models of member {member}" if committee else "Local models")
        labels = own.index.to_frame()[["regime", "signal"]].assign(share=own["share"].round(3))
        values = own["coefficient"].loc[:, own["coefficient"].any()]
        rows = zip(labels.itertuples(index=False), values.itertuples(index=False), strict=True)
        print_table([*labels, *values], [[*label, *row] for label, row in rows])
        say()


def _print_local_models(estimator: Any, every: bool) -> None:
    (output,) = estimator.model_.outputs
    members = len(output.network.members)
    committee = f", in a committee of {members}" if members > 1 else ""
    say(f"{output.variable.name}: {counted(estimator.n_local_models_, 'local model')}{committee}")
    if members > 1 and not every:
        say("Add --all to list them.")
        return
    table = estimator.local_models()
    shown = table if every else table.nlargest(_MOST_SHOWN, [("share", "")]).sort_index()
    for part, title in (("centre", "Regime centres"), ("coefficient", "Coefficients")):
        values = shown[part]
        leading = [*shown.index.names, *(["share"] if part == "centre" else [])]
        labels = shown.index.to_frame().assign(share=shown["share"].round(3))[leading]
        say()
        say(title)
        rows = zip(labels.itertuples(index=False), values.itertuples(index=False), strict=True)
        print_table([*leading, *values.columns], [[*label, *row] for label, row in rows])
    say()
    if len(shown) < len(table):
        say(f"These are the {len(shown)} with the largest share of the data. Add --all to list all {len(table)}.")
    for line in table.attrs["notes"]:
        say(line)
