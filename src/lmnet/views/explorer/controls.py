"""The page's controls, and the callbacks that suit them to the chosen model."""

from collections.abc import Sequence
from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, State, dcc, html
from dash.exceptions import PreventUpdate

from lmnet.network import Model, Variable
from lmnet.views.explorer.choices import rival_output, sizes_of, subject_of
from lmnet.views.explorer.frames import DYNAMIC_TABS, STATIC_TABS
from lmnet.views.explorer.library import Library
from lmnet.views.text import short_label

# In the order in which explorer.js takes them.
_CHOICES = ("model", "tab", "output", "size", "member", "other", "other_size", "data", "across", "along", "kind")
_MENU, _COUNTER = ("options", "value", "hidden"), ("min", "max", "value", "marks", "hidden")


def layout(library: Library, compared: bool) -> html.Div:
    models, tables = library.models, library.tables
    first, second = [*(one["value"] for one in models), None, None][:2]
    kinds: Any = [{"label": "Surface", "value": "surface"}, {"label": "Map", "value": "map"}]
    optional: dict[str, Any] = {"clearable": True, "placeholder": "none"}
    panel = [
        html.Div(id="readout"),
        html.Div(id="sliders"),
        html.H2("View"),
        _field("Model", _menu("model", options=models, value=first, placeholder="none")),
        _field("Output", _menu("output", value=0), hidden=True),
        _field("Across", _menu("across"), hidden=True),
        _field("Along", _menu("along", **optional), hidden=True),
        _field("Drawn as", dcc.RadioItems(kinds, "surface", inline=True, id="kind"), hidden=True),
        _field("Size", _counter("size"), hidden=True),
        _field("Member", _counter("member"), hidden=True),
        _field("Data", _menu("data", options=tables, value=tables[0]["value"] if tables else None, **optional)),
        html.H2("Compare"),
        _field("With", _menu("other", options=models, value=second if compared else None, **optional)),
        _field("Its size", _counter("other_size"), hidden=True),
    ]
    header = [
        html.H1(["lmnet ", html.Span("explorer")]),
        dcc.RadioItems([], id="tab", inline=True),
        html.Button("Open a model or data file", id="open"),
    ]
    notices = [html.Div(id=name, role="status", className="notice") for name in ("upload-notice", "notice")]
    main = html.Main([*notices, html.Div(id="blocks", className="blocks")])
    return html.Div([html.Header(header), html.Div([html.Aside(panel), main], className="body"), dcc.Store("opened")])


def connect(app: Dash, library: Library) -> None:
    app.clientside_callback(ClientsideFunction("lmnet", "show"), *_values(Input, *_CHOICES))
    app.clientside_callback(
        ClientsideFunction("lmnet", "offer"),
        *(Output(name, "options") for name in ("model", "other", "data")),
        *_values(Output, "model", "data"),
        Input("opened", "data"),
        *(State(name, "options") for name in ("model", "data")),
        prevent_initial_call=True,
    )

    @app.callback(
        output=_parts(tab=("options", "value"), output=_MENU, across=_MENU, along=_MENU, kind=("hidden",)),
        inputs=_values(Input, "model"),
        state=[*_values(State, "tab", "output", "across", "along"), State("across", "options")],
    )
    def suit_model(token: str, tab: str, output: int, across: int | None, along: int | None, before: list) -> Any:
        """Choices stay as they are wherever the new model allows it."""
        model = _content(library, token)
        static, free = isinstance(model, Model), _options(model.inputs, varying=True)
        tabs = STATIC_TABS if static else DYNAMIC_TABS
        outputs = [one.variable for one in model.outputs] if static else model.outputs[:1]
        output = output if output in range(len(outputs)) else 0
        if free != before or tab not in tabs:
            across, along = [*(subject_of(library[token], output, None).free(None, 2) if static else [0]), None][:2]
        headings = [{"label": text, "value": key} for key, text in tabs.items()]
        return {
            "tab": {"options": headings, "value": tab if tab in tabs else next(iter(tabs))},
            "output": {"options": _options(outputs), "value": output, "hidden": len(outputs) < 2},
            "across": {"options": free, "value": across, "hidden": len(free) < 2},
            "along": {"options": free, "value": along, "hidden": len(free) < 2 or not static},
            "kind": {"hidden": len(free) < 2 or not static},
        }

    @app.callback(output=_parts(size=_COUNTER, member=_COUNTER), inputs=_values(Input, "model", "output"))
    def suit_sizes(token: str | None, output: int) -> Any:
        model = _content(library, token)
        if not isinstance(model, Model):
            return {"size": _sizes(), "member": _sizes()}
        members = len(model.outputs[output].network.members)
        return {"size": _sizes(*sizes_of(model, output)), "member": {**_sizes(0, 0, members - 1), "marks": None}}

    @app.callback(output=_parts(other_size=_COUNTER), inputs=_values(Input, "other", "model", "output"))
    def suit_other_size(other: str | None, token: str | None, output: int) -> Any:
        model = _content(library, token)
        if other is None or not isinstance(model, Model):
            return {"other_size": _sizes()}
        position = rival_output(library[other], model.outputs[output].variable.name)
        return {"other_size": _sizes() if position is None else _sizes(*sizes_of(library[other].content, position))}


def _content(library: Library, token: str | None) -> Any:
    if token not in library:
        raise PreventUpdate
    return library[token].content


def _values(kind: Any, *names: str) -> list[Any]:
    return [kind(name, "value") for name in names]


def _parts(**properties: tuple[str, ...]) -> dict[str, Any]:
    """Outputs for each control's properties, where "hidden" is that of the field around it."""
    return {
        name: {part: Output(f"{name}-field" if part == "hidden" else name, part) for part in wanted}
        for name, wanted in properties.items()
    }


def _field(title: str, control: Any, hidden: bool = False) -> html.Div:
    parts = [html.Label(title, htmlFor=control.id), control]
    return html.Div(parts, id=f"{control.id}-field", className="field", hidden=hidden)


def _menu(name: str, clearable: bool = False, options: Any = (), **more: Any) -> dcc.Dropdown:
    return dcc.Dropdown(list(options), id=name, clearable=clearable, searchable=False, **more)


def _counter(name: str) -> dcc.Slider:
    return dcc.Slider(0, 1, 1, id=name, marks=None, updatemode="drag")


def _sizes(smallest: int = 0, fitted: int | None = None, largest: int = 0) -> dict[str, Any]:
    ends = {"min": smallest, "max": max(largest, smallest + 1), "hidden": largest == smallest}
    return {**ends, "value": fitted, "marks": {} if fitted is None else {fitted: "fitted"}}


def _options(variables: Sequence[Variable], varying: bool = False) -> list[dict[str, Any]]:
    return [
        {"label": short_label(one, 24), "value": j}
        for j, one in enumerate(variables)
        if one.low < one.high or not varying
    ]
