"""Start the real app in a process of its own, and drive it in Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

TIMEOUT_MS = 90_000
expect.set_options(timeout=TIMEOUT_MS)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@dataclass
class App:
    url: str
    home: Path
    process: subprocess.Popen

    def log(self):
        return (self.home / "app.log").read_text(encoding="utf-8", errors="replace")


def wait_for(url, process, seconds=300):
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        try:
            urllib.request.urlopen(url, timeout=5).close()
            return True
        except OSError:
            time.sleep(0.3)
    return False


@contextmanager
def running_app(home, command=None, cwd=None, **variables):
    """Everything that the app writes, its log too, lands under `home`."""
    port = free_port()
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    environment = {
        **os.environ,
        "SYMPTOM_EXPLORER_DATA": str(home / "data"),
        "SYMPTOM_EXPLORER_CACHE": str(home / "cache"),
        "GRADIO_SERVER_PORT": str(port),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(home / "tmp")),
        **variables,
    }
    with (home / "app.log").open("ab") as log:
        command = command or [sys.executable, "-m", "explorer"]
        process = subprocess.Popen(command, env=environment, cwd=cwd or home, stdout=log, stderr=log)
    app = App(f"http://127.0.0.1:{port}/", home, process)
    try:
        assert wait_for(app.url, process), app.log()
        yield app
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()


@contextmanager
def chromium():
    """The system's Chromium or Chrome if there is one, else Playwright's own."""
    names = ("chromium", "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-background-networking"])


def visit(browser, url, **options):
    page = browser.new_context(**{"viewport": {"width": 1280, "height": 900}, **options}).new_page()
    page.set_default_timeout(TIMEOUT_MS)
    page.requests = []
    page.on("request", lambda request: page.requests.append(request.url))
    page.goto(url)
    return page


def tab(page, name):
    page.get_by_role("heading", name="Symptom Explorer").wait_for()
    page.get_by_role("tab", name=name, exact=True).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").first.click()


def choose(page, label, option):
    page.get_by_label(label, exact=True).locator("visible=true").click()
    page.get_by_role("option", name=option, exact=True).click()


def explore(page, text):
    page.get_by_placeholder("Paste a social-media post").fill(text)
    press(page, "Analyse")


def upload(page, box, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator(f"#{box} input[type=file]").set_input_files(file)


def run_batch(page, name, content):
    tab(page, "Batch")
    upload(page, "batch-file", name, content)
    expect(page.locator("#preview")).to_contain_text(name)
    press(page, "Analyse all")
    expect(page.locator("#totals")).to_contain_text(name)


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return Path(started.value.path()).read_bytes()
