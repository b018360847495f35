"""Build the page and serve it."""

import ipaddress
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.middleware import Middleware

from explorer.core.errors import InputError
from explorer.core.limits import MAX_QUEUE, MAX_UPLOAD_MB
from explorer.core.settings import Settings, bundled
from explorer.methods.registry import all_methods
from explorer.ui.batch import BatchTab
from explorer.ui.explore import ExploreTab
from explorer.ui.methods import MethodsTab
from explorer.ui.metrics import MetricsTab
from explorer.ui.page import Page, on, panel
from explorer.ui.privacy import PrivacyMiddleware, remove_stale_uploads, use_scratch_folder
from explorer.ui.render import render, ui_asset
from explorer.ui.review import ReviewTab
from explorer.ui.theme import theme
from explorer.workflows.catalogue import warm_up_installed

CONCURRENCY = 12
TIDY_SECONDS = 30


def build(hosted: bool) -> tuple[gr.Blocks, Page]:
    with gr.Blocks(title="Symptom Explorer", analytics_enabled=False) as blocks:
        page = Page(hosted)
        panel(render("header", hosted=hosted, on_spaces="SPACE_ID" in os.environ))
        with gr.Tabs() as tabs:
            with gr.Tab("Explore"):
                ExploreTab(page)
            with gr.Tab("Batch"):
                BatchTab(page)
            with gr.Tab("Metrics") as tab:
                MetricsTab(page, tab)
            with gr.Tab("Review") as tab:
                ReviewTab(page, tab)
            with gr.Tab("Methods", id="methods"):
                MethodsTab(page)
        on([line.click for line in page.setup_lines], lambda: gr.Tabs(selected="methods"), None, tabs)
        blocks.unload(page.visitors.leave)
    blocks.queue(max_size=MAX_QUEUE, default_concurrency_limit=CONCURRENCY, api_open=False)
    return blocks, page


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _tidy_for_ever(page: Page, scratch: Path) -> None:
    while True:
        time.sleep(TIDY_SECONDS)
        page.visitors.forget_expired()
        page.downloads.forget_expired()
        remove_stale_uploads(scratch)


def launch(host: str | None = None, port: int | None = None, hosted: bool = False) -> None:
    """Serve until stopped. With no host, Gradio's own setting applies, which a Space provides."""
    settings = Settings.from_environment()
    host = host or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")
    hosted = hosted or settings.hosted or not is_loopback(host)
    scratch = use_scratch_folder()
    blocks, page = build(hosted)
    options: dict[str, Any] = {
        "theme": theme(),
        "css": ui_asset("page.css"),
        # In the head, where Gradio does not rewrite the selectors.
        "head": f"<style>{ui_asset('content.css')}</style>",
        "favicon_path": bundled("assets") / "ui" / "icon.svg",
        "app_kwargs": {"middleware": [Middleware(PrivacyMiddleware, downloads=page.downloads)]},
        "max_file_size": f"{MAX_UPLOAD_MB}mb",
        "auth": settings.login,
        "footer_links": [],
        "quiet": True,
        "prevent_thread_lock": True,
        # Each of these would keep posts or send them on; server-side rendering also breaks the login on Spaces.
        **dict.fromkeys(("run_history", "share", "enable_monitoring", "mcp_server", "ssr_mode", "pwa"), False),
    }
    try:
        _, url, _ = blocks.launch(server_name=host, server_port=port, **options)
    except OSError:
        raise InputError(f"The app cannot listen on {host}, port {port or 7860}. Choose another with --port.") from None
    print(f"Symptom Explorer is at {url}{' (hosted mode)' if hosted else ''}. Press Ctrl+C to stop.", flush=True)
    threading.Thread(target=warm_up_installed, args=(all_methods(),), daemon=True).start()
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        _tidy_for_ever(page, scratch)
    except KeyboardInterrupt:
        return
    finally:
        page.visitors.stop_all()
        blocks.close(verbose=False)
