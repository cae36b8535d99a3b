"""Serves the page on loopback, and nothing but the page."""

import socket
import threading
import warnings
from contextlib import suppress
from typing import Any

from word_rnn.messages import WordRnnError, import_extra, in_notebook, note
from word_rnn.play.playable import Playable
from word_rnn.play.visitors import is_another_user
from word_rnn.tokens.reader import Reader

HOST = "127.0.0.1"
USUAL_PORT = 7860
MAX_REQUEST_BYTES = 200_000
NOTEBOOK_HEIGHT = 720

# Gradio also has routes that take uploads, serve files and fetch addresses. Only these are let through.
_PAGES = ("/", "/config", "/theme.css", "/favicon.ico", "/gradio_api/info", "/gradio_api/app_id")
_FOLDERS = ("/assets/", "/static/", "/svelte/", "/gradio_api/run/")
_OFF = {"ssr_mode": False, "mcp_server": False, "pwa": False, "run_history": False}  # extras of Gradio


def serve(model: Playable, reader: Reader, port: int | None) -> None:
    """In a notebook, shows the page and returns. Elsewhere, prints its address and serves until Ctrl-C."""
    warnings.filterwarnings("ignore", "IProgress not found")  # of a notebook widget that the page does not use
    gradio = import_extra("gradio")
    import uvicorn
    from fastapi import FastAPI

    from word_rnn.play.page import STYLE, THEME, make_page

    with _listen(port) as listener:
        app = FastAPI(openapi_url=None)
        app.middleware("http")(_guard)
        gradio.mount_gradio_app(app, make_page(model, reader), "/", theme=THEME, css=STYLE, footer_links=[], **_OFF)
        address = f"http://{HOST}:{listener.getsockname()[1]}/"
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none", log_config=None, proxy_headers=False))
        if in_notebook():
            from IPython.display import IFrame, display

            threading.Thread(target=server.run, args=([listener.dup()],), daemon=True).start()
            display(IFrame(address, width="100%", height=NOTEBOOK_HEIGHT))
        else:
            print(address, flush=True)
            note("Open that address in a browser. Ctrl-C stops the page.")
            server.run([listener])


def _listen(port: int | None) -> socket.socket:
    for number in (USUAL_PORT, 0) if port is None else (port,):  # given 0, the system picks a free one
        with suppress(OSError):
            return socket.create_server((HOST, number))
    raise WordRnnError(f"Port {port} is in use, or reserved. Give another --port, or none.")


async def _guard(request: Any, respond: Any) -> Any:
    from fastapi.responses import PlainTextResponse

    path = request.scope["path"]
    host_name = request.headers.get("host", "").partition(":")[0]
    if host_name not in (HOST, "localhost"):  # another site's name can be made to point at this machine
        return PlainTextResponse(f"This page is served only as {HOST}.", 403)
    if is_another_user(request.client.port, request.scope["server"][1]):
        return PlainTextResponse("This page is served only to the user who started it.", 403)
    if path not in _PAGES and not path.startswith(_FOLDERS):
        return PlainTextResponse("Not found.", 404)
    if "transfer-encoding" in request.headers:
        return PlainTextResponse("A request must state its length.", 411)
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        return PlainTextResponse(f"A request may have up to {MAX_REQUEST_BYTES:,} bytes.", 413)
    return await respond(request)
