"""The report: one HTML file that works offline."""

import datetime
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from plotly.offline import get_plotlyjs

import lmnet
from lmnet.dynamics import DynamicModel
from lmnet.errors import DataError
from lmnet.estimators.result import Result
from lmnet.files.atomic import atomic_path
from lmnet.views.chart import Chart
from lmnet.views.page import templates, to_json
from lmnet.views.report.static import static_document


def report(result: Any, path: str | os.PathLike[str], *, title: str | None = None, notes: Sequence[str] = ()) -> Path:
    """Writes what `train` or `identify` found: the recommendation, its error and the data's faults, then the figures.

    Args:
        path: The file to write, such as "report.html". It is either whole or as it was before.
        title: What the report is of, such as the data's source. It stands under the heading.
        notes: Further remarks on the data.
    """
    if not isinstance(result, Result):
        raise DataError(
            f"report takes what lmnet.train or lmnet.identify returned, not a {type(result).__name__}. "
            "For a model alone, there are lmnet.plot and lmnet.explore."
        )
    path = check_report_path(path)
    if isinstance(result.best.model_, DynamicModel):
        from lmnet.views.report.dynamic import dynamic_document

        document = dynamic_document(result)
    else:
        document = static_document(result)
    notes = [notes] if isinstance(notes, str) else notes
    document = replace(document, notes=list(dict.fromkeys([*notes, *result.data_notes])))
    charts = [block.spec() for section in document.sections for block in section.blocks if isinstance(block, Chart)]
    origin = " · ".join(filter(None, [title, datetime.date.today().isoformat(), f"lmnet {lmnet.__version__}"]))
    page = templates().get_template("report.html")
    html = page.render(document=document, origin=origin, charts=to_json(charts), plotly=get_plotlyjs())
    with atomic_path(path) as temporary:
        temporary.write_text(html, encoding="utf-8", errors="replace")
    return path


def check_report_path(path: str | os.PathLike[str]) -> Path:
    """A slip such as `--report data.csv` would destroy measurements."""
    path = Path(path).expanduser()
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
        raise DataError(
            f"{path} is not an HTML file, and the report would overwrite it. Choose a name such as report.html."
        )
    return path
