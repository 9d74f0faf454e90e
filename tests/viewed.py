"""Data and helpers for the tests of figures, report and explorer."""

import base64
import json
import re

import numpy as np
import pandas as pd

HOSTILE = ["</script><b>x", "<img src=x onerror=window.struck=1>", "$a$ %{x} &amp;"]


def bench(rows=300, seed=0):
    random = np.random.default_rng(seed)
    speed, load, timing = random.random((3, rows))
    torque = 50 * np.sin(4 * speed * load) + 20 * timing * load + random.normal(size=rows)
    columns = {"speed [rpm]": 1000 + 4000 * speed, "load": 10 * load, "timing": timing, "torque [Nm]": torque}
    return pd.DataFrame(columns)


def hostile_table():
    table = bench().set_axis([*HOSTILE, "<i>y</i>"], axis="columns")
    table.insert(3, "kind", np.where(np.arange(len(table)) % 2, "<b>odd</b>", 'even"'))
    return table


def named(figure, name):
    return [trace for trace in figure.data if trace.name == name]


def numbers(values):
    """Of a list, or of one of Plotly's typed arrays."""
    if not isinstance(values, dict):
        return np.array(values, float)
    flat = np.frombuffer(base64.b64decode(values["bdata"]), values["dtype"])
    return flat.reshape([int(size) for size in values["shape"].split(",")])


def charts_of(path):
    """A report's figures by name, each name with a list."""
    text = path.read_text(encoding="utf-8")
    names = re.findall(r'data-name="([^"]+)">\n<figcaption>.*\n<div class="chart"', text)
    specs = json.loads(re.search(r'id="charts" type="application/json">(.*?)</script>', text)[1])
    charts = {}
    for name, spec in zip(names, specs, strict=True):
        charts.setdefault(name, []).append(spec)
    return charts


def summary_of(path):
    text = re.search(r'<section class="summary">(.*?)</section>', path.read_text(encoding="utf-8"), re.DOTALL)[1]
    return re.sub(r"<[^>]*>", "", text)
