"""The explorer's web application.

Dash runs the controls. Pictures take a route of their own straight to Plotly, which is several times quicker than
passing figures through Dash's store, and so do uploads, which are then streamed and not held as text.
"""

from typing import Any

from dash import Dash
from flask import Flask, Response, abort, request
from plotly.offline import get_plotlyjs

from lmnet.errors import LmnetError
from lmnet.files.limits import MAX_BYTES, check_bytes
from lmnet.views.chart import Chart
from lmnet.views.explorer import controls
from lmnet.views.explorer.choices import Choices
from lmnet.views.explorer.frames import Frame, frame_for
from lmnet.views.explorer.library import Library
from lmnet.views.page import ASSETS, templates, to_json

_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; frame-ancestors 'none'"
)


def application(library: Library, compared: bool) -> Flask:
    server = Flask(__name__, static_folder=None)
    # A page elsewhere could otherwise point a name of its own at this address, and read the data.
    server.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=MAX_BYTES, DEBUG=False)

    @server.get("/plotly.js")
    def plotly() -> Response:
        return Response(get_plotlyjs(), mimetype="text/javascript")

    @server.post("/frame")
    def frame() -> Response:
        try:
            choices = Choices(**request.get_json())
        except TypeError:
            abort(400)
        try:
            return _json(_rendered(frame_for(library, choices)))
        except LmnetError as error:
            return _json(_rendered(Frame(messages=[str(error)])))

    @server.post("/open")
    def upload() -> Response:
        # Browsers let no foreign page send this type.
        if request.mimetype != "application/octet-stream":
            abort(415)
        name = request.args.get("name", "")
        try:
            check_bytes(request.content_length or 0, name)
            return _json(library.open(name, request.stream))
        except LmnetError as error:
            return _json({"error": str(error)})

    @server.after_request
    def confine(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = _POLICY
        return response

    app = Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        title="lmnet explorer",
        update_title="",
        assets_folder=str(ASSETS),
        assets_ignore=r"^report\.",
        external_scripts=["/plotly.js"],
        index_string=templates().get_template("explorer.html").render(limit=MAX_BYTES),
        url_base_pathname="/",
        add_log_handler=False,
    )
    app.layout = controls.layout(library, compared)
    controls.connect(app, library)
    return server


def _rendered(frame: Frame) -> dict[str, Any]:
    macros: Any = templates().get_template("blocks.html").module
    blocks = [
        {
            "name": one.name,
            "html": macros.figure(one, at=False),
            "chart": one.spec() if isinstance(one, Chart) else None,
        }
        for one in frame.blocks
    ]
    parts = {"readout": str(macros.readout(frame)), "sliders": str(macros.sliders(frame))}
    return {"blocks": blocks, **parts, "messages": list(dict.fromkeys(frame.messages))}


def _json(content: Any) -> Response:
    return Response(to_json(content), mimetype="application/json")
