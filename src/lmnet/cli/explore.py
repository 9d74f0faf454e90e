"""lmnet explore"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import lmnet
from lmnet.cli.reading import Reading, with_reading


@with_reading
def explore(
    models: Annotated[
        list[Path] | None, Argument(metavar="MODEL...", help="Saved models. The second is compared with the first.")
    ] = None,
    data: Annotated[Path | None, Option(metavar="FILE", help="Measurements to show with the models.")] = None,
    port: Annotated[int | None, Option(metavar="N", min=0, max=65535, help="Default: 8050, or a free one.")] = None,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
    *,
    reading: Reading,
) -> None:
    """Look into models in the browser, with sliders."""
    table = None if data is None else {data.name: reading.read(data)}
    lmnet.explore(*(models or []), data=table, port=port, browser=browser, block=True)
