"""Charts and tables as HTML, for the report and the explorer."""

import base64
import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from lmnet.views.chart import Chart
from lmnet.views.text import label

ASSETS = Path(__file__).with_name("assets")
_LISTED = 400


@cache
def templates() -> Environment:
    loader = FileSystemLoader(ASSETS)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.tests["chart"] = lambda block: isinstance(block, Chart)
    environment.filters["label"] = label
    environment.filters["breakable"] = _breakable
    return environment


def to_json(content: Any) -> str:
    """It can stand in a script element, whatever its text."""
    return json.dumps(content, default=_encoded, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _breakable(text: str) -> Markup:
    """Escaped, and free to wrap after each underscore of a long name."""
    return escape(text).replace("_", Markup("_<wbr>"))


def _encoded(values: np.ndarray | np.generic) -> Any:
    """Long arrays go as Plotly's typed arrays, in single precision where the eye could not tell."""
    values = np.asarray(values)
    if values.size <= _LISTED:
        return np.where(np.isfinite(values), values, None).tolist()  # type: ignore[call-overload]
    known = values[np.isfinite(values)]
    size = float(np.abs(known).max(initial=0))
    if values.dtype.kind in "iu":
        kind = "i2" if size < 2**15 else "i4" if size < 2**31 else "f8"
    else:
        kind = "f4" if 1e-30 < size < 1e30 and np.ptp(known) > 1e-2 * size else "f8"
    content = base64.b64encode(np.ascontiguousarray(values, f"<{kind}").tobytes()).decode()
    return {"dtype": kind, "bdata": content, "shape": ",".join(map(str, values.shape))}
