"""The page's controls, and the callbacks that suit them to the chosen model."""

import math
from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output, State, dcc, html, no_update

from lmnet.network import Model, Variable
from lmnet.views.explorer.choices import rival_output, sizes_of, subject_of
from lmnet.views.explorer.frames import DYNAMIC_TABS, STATIC_TABS
from lmnet.views.explorer.library import Library
from lmnet.views.text import label

_CHOICES = ("model", "tab", "output", "size", "member", "other", "other_size", "data", "across", "along", "kind")


def layout(library: Library, compared: bool) -> html.Div:
    models, tables = library.models, library.tables
    first, second = ([one["value"] for one in models] + [None, None])[:2]
    kinds = [{"label": "Surface", "value": "surface"}, {"label": "Map", "value": "map"}]
    panel = [
        html.Div(id="readout"),
        html.Div([html.H2("Operating point"), html.Div(id="sliders")], id="sliders-field", hidden=True),
        html.H2("View"),
        _field("Output", _menu("output", value=0), hidden=True),
        html.Div(
            [_field("Across", _menu("across")), _field("Along", _menu("along", clearable=True, placeholder="none"))],
            className="pair",
        ),
        _field("", dcc.RadioItems(kinds, "surface", inline=True, id="kind")),
        html.H2("Models"),
        _field("Model", _menu("model", options=models, value=first, placeholder="open a model file")),
        _field("Size", _counter("size"), hidden=True),
        _field("Committee member", _counter("member"), hidden=True),
        _field(
            "Compare with",
            _menu("other", options=models, value=second if compared else None, clearable=True, placeholder="none"),
        ),
        _field("Its size", _counter("other_size"), hidden=True),
        _field(
            "Data",
            _menu(
                "data", options=tables, value=tables[0]["value"] if tables else None, clearable=True, placeholder="none"
            ),
        ),
    ]
    header = [
        html.H1(["lmnet ", html.Span("explorer")]),
        dcc.RadioItems([], id="tab", inline=True, className="tabs"),
        html.Button("Open a model or data file", id="open"),
    ]
    notices = [html.Div(id=name, role="status", className="notice") for name in ("upload-notice", "notice")]
    main = html.Main([*notices, html.Div(id="blocks", className="blocks")])
    return html.Div([html.Header(header), html.Div([html.Aside(panel), main], className="body"), dcc.Store("opened")])


def connect(app: Dash, library: Library) -> None:
    sliders = {"slider": ALL, "name": ALL}
    app.clientside_callback(
        ClientsideFunction("lmnet", "show"), Input(sliders, "value"), *(Input(name, "value") for name in _CHOICES)
    )
    app.clientside_callback(
        ClientsideFunction("lmnet", "offer"),
        *(Output(name, part) for name, part in (("model", "options"), ("other", "options"), ("model", "value"))),
        *(Output("data", part) for part in ("options", "value")),
        Input("opened", "data"),
        State("model", "options"),
        State("data", "options"),
        prevent_initial_call=True,
    )

    def parts(**settings: tuple[str, ...]) -> dict[str, Any]:
        """A control's properties, where "hidden" is that of the field around it."""
        return {
            name: {part: Output(f"{name}-field" if part == "hidden" else name, part) for part in wanted}
            for name, wanted in settings.items()
        }

    menu, counter = ("options", "value", "hidden"), ("min", "max", "value", "marks", "hidden")

    @app.callback(
        output=parts(
            tab=("options", "value"),
            output=menu,
            across=menu,
            along=menu,
            kind=("hidden",),
            sliders=("children", "hidden"),
        ),
        inputs=[Input("model", "value")],
        state=[
            State("tab", "value"),
            State("output", "value"),
            State("across", "value"),
            State("along", "value"),
            State(sliders, "id"),
            State(sliders, "value"),
        ],
    )
    def suit_model(token: str | None, tab: str, output: int, across: int, along: int, ids: list, values: list) -> Any:
        """Choices stay as they are wherever the new model allows it."""
        if token is None:
            return no_update
        model = library[token].content
        static, inputs = isinstance(model, Model), model.inputs
        tabs = STATIC_TABS if static else DYNAMIC_TABS
        outputs = [one.variable for one in model.outputs] if static else model.outputs[:1]
        output = output if output in range(len(outputs)) else 0
        before = {one["name"]: value for one, value in zip(ids, values, strict=True)}
        if list(before) != [_key(one) for one in inputs]:
            across, along = [*(subject_of(library[token], output, None).free(None, 2) if static else [0]), None][:2]
        free = _options(inputs, varying=True)
        return {
            "tab": {
                "options": [{"label": text, "value": key} for key, text in tabs.items()],
                "value": tab if tab in tabs else next(iter(tabs)),
            },
            "output": {"options": _options(outputs), "value": output, "hidden": len(outputs) < 2},
            "across": {"options": free, "value": across, "hidden": len(free) < 2},
            "along": {"options": free, "value": along, "hidden": len(free) < 2 or not static},
            "kind": {"hidden": len(free) < 2 or not static},
            "sliders": {
                "children": [_slider(j, one, before.get(_key(one))) for j, one in enumerate(inputs)],
                "hidden": not inputs,
            },
        }

    @app.callback(
        output=parts(size=counter, member=counter), inputs=[Input("model", "value"), Input("output", "value")]
    )
    def suit_sizes(token: str | None, output: int) -> Any:
        model = token and library[token].content
        if not isinstance(model, Model):
            return {"size": _sizes(), "member": _sizes()}
        members = len(model.outputs[output].network.members)
        return {"size": _sizes(*sizes_of(model, output)), "member": {**_sizes(0, 0, members - 1), "marks": None}}

    @app.callback(
        output=parts(other_size=counter), inputs=[Input(name, "value") for name in ("other", "model", "output")]
    )
    def suit_other_size(other: str | None, token: str | None, output: int) -> Any:
        model = token and library[token].content
        if other is None or not isinstance(model, Model):
            return {"other_size": _sizes()}
        position = rival_output(library[other], model.outputs[output].variable.name)
        return {"other_size": _sizes() if position is None else _sizes(*sizes_of(library[other].content, position))}


def _field(title: str, control: Any, hidden: bool = False) -> html.Div:
    caption = [html.Label(title, htmlFor=control.id)] if title else []
    return html.Div([*caption, control], id=f"{control.id}-field", className="field", hidden=hidden)


def _menu(name: Any, clearable: bool = False, **more: Any) -> dcc.Dropdown:
    return dcc.Dropdown(id=name, clearable=clearable, searchable=False, **{"options": [], **more})


def _counter(name: str) -> dcc.Slider:
    return dcc.Slider(0, 1, 1, id=name, marks=None, updatemode="drag")


def _sizes(smallest: int = 0, fitted: int | None = None, largest: int = 0) -> dict[str, Any]:
    marks = {} if fitted is None else {fitted: "fitted"}
    return {
        "min": smallest,
        "max": max(largest, smallest + 1),
        "value": fitted,
        "marks": marks,
        "hidden": largest == smallest,
    }


def _options(variables: Any, varying: bool = False) -> list[dict[str, Any]]:
    return [{"label": label(one), "value": j} for j, one in enumerate(variables) if one.low < one.high or not varying]


def _key(variable: Variable) -> str:
    """Any name makes a valid id in this form, and a category whose levels differ is another input."""
    return "\0".join([variable.name, *variable.levels]).encode(errors="replace").hex()


def _slider(position: int, variable: Variable, value: float | None) -> html.Div:
    name = {"slider": position, "name": _key(variable)}
    control: Any
    if variable.levels:
        levels = [{"label": level, "value": code} for code, level in enumerate(variable.levels)]
        control = _menu(name, options=levels, value=int(variable.typical if value is None else value))
    else:
        # Round steps, a few hundred of them, and ends that are whole steps.
        digits = 2 - math.floor(math.log10(variable.high - variable.low or 1.0))
        step = 10.0**-digits
        low, high = (
            round(end(limit / step) * step, digits)
            for end, limit in ((math.floor, variable.low), (math.ceil, variable.high))
        )
        start = round(min(max(variable.typical if value is None else value, low), high), digits)
        control = dcc.Slider(low, high, step, value=start, id=name, marks=None, updatemode="drag")
    caption = html.Label(label(variable), title=label(variable))
    return html.Div([caption, control], className="field slider", hidden=variable.low == variable.high)
