import json
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from explorer.core.records import Post
from tests.fakes import results_of
from tests.serving import choose, download, press, running_app, tab, upload, visit

pytestmark = pytest.mark.slow
ROWS = 1_000_000
WITH_FAKE_METHOD = """
from explorer.cli import main
from explorer.methods import registry
from tests.fakes import FakeMethod
registry.method_at = FakeMethod
main()
"""


def test_a_million_rows_in_constant_memory_across_a_kill(tmp_path):
    source, output = tmp_path / "posts.csv", tmp_path / "out.jsonl"
    with source.open("w") as file:
        file.write("id,text\n")
        file.writelines(f"{number},I cry on day {number}\n" for number in range(ROWS))
    command = [sys.executable, "-c", WITH_FAKE_METHOD, "predict", source, "-o", output]
    partial = output.with_name("out.jsonl.partial")

    def peak_memory(until):
        process, peak = psutil.Popen(command, cwd=Path(__file__).parents[2]), 0
        while process.poll() is None and not until():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.2)
        if process.poll() is None:
            process.kill()
        process.wait()
        return peak / 1e6

    early = peak_memory(lambda: partial.exists() and partial.stat().st_size > 5e6)
    assert not output.exists()
    whole = peak_memory(lambda: False)
    print(f"\nPeak memory: {early:.0f} MB for the first 5 MB of results, {whole:.0f} MB for all {ROWS:,} rows.")
    assert whole < 1.1 * early
    with output.open("rb") as file:
        assert [int(json.loads(line)["id"]) for line in file] == list(range(ROWS))


def test_20000_posts_stay_usable_and_a_larger_upload_is_refused(browser, tmp_path):
    first = datetime(2025, 1, 1)
    posts = (
        Post(f"p{n}", f"Day {n}: I {('cry', 'cook', 'could die')[n % 3]}.", f"u{n % 400}", first + timedelta(hours=n))
        for n in range(20_000)
    )
    (tmp_path / "saved.jsonl").write_text("".join(result.lines() for result in results_of(*posts)), encoding="utf-8")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(60_000_000)
    with running_app(tmp_path) as app:
        page = visit(browser, app.url)
        tab(page, "Batch")
        page.locator("#batch-file input[type=file]").set_input_files(tmp_path / "huge.csv")
        expect(page.get_by_text("exceed the maximum allowed size of 50")).to_be_visible()
        upload(page, "batch-file", "saved.jsonl", (tmp_path / "saved.jsonl").read_bytes())
        expect(page.locator("#posts")).to_contain_text("20,000 posts, page 1 of 800")
        start = time.perf_counter()
        choose(page, "Sort by", "Newest first")
        expect(page.locator(".se-entry").first).to_contain_text("p19999")
        press(page, "Next")
        expect(page.locator(".se-entry").first).to_contain_text("p19974")
        page.locator(".se-entry").first.click()
        expect(page.locator("#posts .se-post")).to_contain_text("Day 19974")
        print(f"\nSorting, paging and opening a post took {time.perf_counter() - start:.1f} s together.")
        assert download(page, "Download CSV").count(b"\r\n") == 20_001
        page.context.close()
