"""Keep posts off the disk and away from other hosts: uploads, downloads, and the Gradio routes that would leak them."""

import atexit
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from starlette.responses import PlainTextResponse, Response

from explorer.core.limits import MAX_UPLOAD_MB
from explorer.data.source import Source

UPLOAD_SECONDS = 600
DOWNLOAD_SECONDS = 120
DOWNLOAD_ROUTE = "/download/"

_SCRATCH_PREFIX = "symptom-explorer-uploads-"
# deep_link writes a page's values to disk, the file routes serve uploads to whoever has the address, and run-history
# sends runs to a Hub bucket.
_CLOSED_ROUTES = ("/gradio_api/deep_link", "/gradio_api/file", "/gradio_api/proxy", "/gradio_api/run-history")
_POLICY = b"default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'self'"


def use_scratch_folder() -> Path:
    """Send all temporary files to a folder of this process's own, and remove those that a crash left."""
    for old in Path(tempfile.gettempdir()).glob(f"{_SCRATCH_PREFIX}*"):
        owner = old.name.removeprefix(_SCRATCH_PREFIX).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(old, ignore_errors=True)
    folder = tempfile.mkdtemp(prefix=f"{_SCRATCH_PREFIX}{os.getpid()}-")
    os.environ["GRADIO_TEMP_DIR"] = tempfile.tempdir = folder
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def remove_stale_uploads(folder: Path) -> None:
    """Uploads that no handler took: refused ones, and those whose page closed."""
    for path in folder.rglob("*"):
        with suppress(OSError):
            if path.is_file() and time.time() - path.stat().st_mtime > UPLOAD_SECONDS:
                path.unlink()


def take_upload(name: str) -> Source:
    """Move an uploaded file into memory."""
    path = Path(name)
    try:
        return Source.of_bytes(path.name, path.read_bytes())
    finally:
        path.unlink(missing_ok=True)


class Downloads:
    """Files that wait in memory under an address that cannot be guessed and works once."""

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[float, str, bytes]] = {}

    def offer(self, name: str, content: bytes) -> str:
        token = secrets.token_urlsafe(24)
        self._waiting[token] = time.monotonic() + DOWNLOAD_SECONDS, name, content
        return DOWNLOAD_ROUTE.lstrip("/") + token

    def response(self, token: str) -> Response:
        _, name, content = self._waiting.pop(token, (0, "", b""))
        if not name:
            return PlainTextResponse("This download has expired. Ask for it again in the page.", 404)
        headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
        return Response(content, headers=headers, media_type="application/octet-stream")

    def forget_expired(self) -> None:
        for token, (expires, _, _) in list(self._waiting.items()):
            if expires < time.monotonic():
                self._waiting.pop(token, None)


class PrivacyMiddleware:
    """Serves the downloads, closes the leaking routes, and tells the browser to ask no other host for anything."""

    def __init__(self, app: Callable[..., Awaitable[None]], downloads: Downloads) -> None:
        self.app, self.downloads = app, downloads

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async def send_with_policy(message: Any) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (b"content-security-policy", _POLICY)]
            await send(message)

        path, handler = scope.get("path", ""), self.app
        if any(route in path for route in _CLOSED_ROUTES):
            handler = PlainTextResponse("Not found", 404)
        elif int(dict(scope.get("headers", ())).get(b"content-length", 0)) > (MAX_UPLOAD_MB + 1) << 20:
            handler = PlainTextResponse(f"The request is over the limit of {MAX_UPLOAD_MB} MB.", 413)
        elif DOWNLOAD_ROUTE in path:
            handler = self.downloads.response(path.rpartition("/")[2])
        await handler(scope, receive, send_with_policy)
