"""The explorer: a page for looking into models, served to this computer alone."""

import html
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from typing import Any, Self

from lmnet.errors import DataError, import_extra
from lmnet.estimators.result import Result
from lmnet.views.explorer.library import Library

_ADDRESS, _USUAL_PORT = "127.0.0.1", 8050


class Explorer:
    """A running explorer, at `url`. It ends with `stop()`, with its `with` block, or with the program."""

    def __init__(self, library: Library, compared: bool, port: int | None) -> None:
        from werkzeug.serving import WSGIRequestHandler, make_server

        from lmnet.views.explorer.app import application

        class Handler(WSGIRequestHandler):
            disable_nagle_algorithm = True

            def log_request(self, *_: Any) -> None:
                pass

        app = application(library, compared)
        with _listening(port) as listener:
            port = listener.getsockname()[1]
            self._server = make_server(_ADDRESS, port or 0, app, True, request_handler=Handler, fd=listener.fileno())
        self.url = f"http://{_ADDRESS}:{port}/"
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Until Ctrl-C, which stops the explorer."""
        with self, suppress(KeyboardInterrupt):
            while self._thread.is_alive():
                self._thread.join(0.5)  # On Windows, Ctrl-C cannot break into an endless wait.

    def stop(self) -> None:
        self._server.shutdown()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<lmnet explorer at {self.url}>"

    def _repr_html_(self) -> str:
        return f'The explorer is at <a href="{html.escape(self.url)}" target="_blank">{html.escape(self.url)}</a>'


def explore(
    *models: Any, data: Any = None, port: int | None = None, browser: bool = True, block: bool | None = None
) -> Explorer:
    """Serves the explorer on 127.0.0.1 and opens it in a browser. It needs the extra `explorer`.

    Args:
        models: Fitted models, model files, results (with their data), or a dict of models by name.
            The second is compared with the first. More can be opened from the page.
        data: A table or file with the inputs and targets, a pair (X, y), records, or a dict of these by name.
        port: Left out, it is 8050 or, if that is busy, any free one.
        browser: Whether to open the page.
        block: Whether to wait for Ctrl-C. A script does, and a notebook or prompt does not.
    """
    import_extra("dash", "explorer")
    library = Library(models, data)
    explorer = Explorer(library, not any(isinstance(one, Result) for one in models), port)
    block = not (hasattr(sys, "ps1") or "ipykernel" in sys.modules) if block is None else block
    if block:
        print(f"The explorer is at {explorer.url} (Ctrl-C stops it).", flush=True)
    if browser:
        # Some browsers keep the caller waiting until they close.
        threading.Thread(target=webbrowser.open, args=(explorer.url,), daemon=True).start()
    if block:
        explorer.wait()
    return explorer


def _listening(port: int | None) -> socket.socket:
    if port is not None and not (isinstance(port, int) and 0 <= port < 2**16):
        raise DataError(f"port={port!r} is not a whole number from 0 to 65535.")
    try:
        return socket.create_server((_ADDRESS, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((_ADDRESS, 0))
        reason = (error.strerror or "").partition(" (")[0]
        raise DataError(f"Port {port} cannot be used: {reason}. Choose another, or leave the port out.") from None
