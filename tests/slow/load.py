"""20 visitors each send a post every five seconds, for five minutes, while one more runs a large batch.

`python -m tests.slow.load [SECONDS]` prints the figures, and fails on an error, a mixed-up answer or a missed target.
"""

import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import psutil
from gradio_client import Client
from playwright.sync_api import expect

from explorer.core.hardware import hardware
from explorer.core.settings import bundled
from explorer.data.labelled import json_line, read_labelled
from tests.serving import chromium, press, running_app, tab, upload, visit

VISITORS = 20
EVERY_SECONDS = 5
TEXTS = [post.text for post in read_labelled(bundled("assets") / "corpus" / "train_written.jsonl")]


def ask(client, chooser):
    text = " ".join(chooser.sample(TEXTS, 3))
    start = time.perf_counter()
    (record,) = client.predict(text, ["tagger"], api_name="/explain")
    assert record["text"] == text and record["label"] != "no_answer"
    return time.perf_counter() - start


def visitor(client, number, until):
    chooser, times = random.Random(number), []
    time.sleep(number * EVERY_SECONDS / VISITORS)
    while time.monotonic() < until:
        times.append(ask(client, chooser))
        time.sleep(max(0, EVERY_SECONDS - times[-1]))
    return times


def main(seconds):
    with (
        tempfile.TemporaryDirectory() as home,
        running_app(Path(home), SYMPTOM_EXPLORER_HOSTED="1") as app,
        chromium() as browser,
    ):
        clients = [Client(app.url, verbose=False, analytics_enabled=False) for _ in range(VISITORS)]
        # Waiting for wt5 means that the models have finished loading, which would slow the idle time.
        clients[0].predict(TEXTS[0], ["tagger", "wt5"], api_name="/explain")
        idle = median(ask(clients[0], random.Random(number)) for number in range(40))
        page = visit(browser, app.url)
        tab(page, "Batch")
        upload(
            page, "batch-file", "large.jsonl", "".join(json_line({"text": text * 3}) for text in TEXTS * 30).encode()
        )
        press(page, "Analyse all")
        expect(page.locator("#batch-status")).to_contain_text("left")
        until, memory = time.monotonic() + seconds, []
        with ThreadPoolExecutor(VISITORS) as pool:
            futures = [pool.submit(visitor, client, number, until) for number, client in enumerate(clients)]
            while time.monotonic() < until:
                memory.append(psutil.Process(app.process.pid).memory_info().rss / 1e6)
                page.wait_for_timeout(1000)
            times = sorted(each for future in futures for each in future.result())
        status, fifth = page.locator("#batch-status").inner_text().strip(), len(memory) // 5
        assert "left" in status and "Traceback" not in app.log()
        for client in clients:
            client.close()
    early, late = median(memory[fifth : 2 * fifth]), median(memory[-fifth:])
    print(f"{hardware()}: {len(times)} answers, no error, none mixed up. The batch: {status}.")
    print(
        f"Median {median(times):.3f} s, {median(times) / idle:.1f} times the idle {idle:.3f} s; "
        f"95th percentile {times[len(times) * 95 // 100]:.3f} s."
    )
    print(f"Memory: {early:.0f} MB in the second fifth of the run, {late:.0f} MB in the last.")
    assert median(times) <= 5 * idle and late <= 1.1 * early


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 300)
