import csv
import io
import re

import openpyxl
from playwright.sync_api import expect

from tests.samples import CRY, FINE, POSTS, RISK, SLEEP
from tests.serving import choose, download, press, run_batch, tab, upload, visit

MANY = ("text\n" + f"{FINE} {SLEEP}\n" * 20_000).encode()


def test_from_upload_to_download_and_back(page):
    run_batch(page, "POSTS.CSV", POSTS)
    entries = page.locator("#posts .se-entry")
    expect(entries.first).to_contain_text(RISK)
    expect(page.locator("#posts")).to_contain_text("line 6 was deleted")
    choose(page, "Sort by", "As in the file")
    expect(entries.first).to_contain_text(FINE)
    entries.nth(1).click()
    expect(page.locator("#posts mark")).to_have_text([SLEEP])
    assert SLEEP.replace("'", "&#39;") in download(page, "Download a report on this post").decode()
    choose(page, "Symptom", "Crying")
    expect(entries).to_have_count(1)

    tab(page, "Over time")
    page.get_by_role("button", name="1 of 1: Crying").click()
    expect(page.locator("#timeline .se-quotes")).to_contain_text(CRY)
    tab(page, "Charts")
    expect(page.locator("#charts")).to_contain_text("Sleep changes")

    rows = list(csv.DictReader(io.StringIO(download(page, "Download CSV").decode("utf-8-sig"))))
    assert (rows[2]["ward"], rows[2]["tagger evidence"]) == ("'=1+1", CRY)
    assert openpyxl.load_workbook(io.BytesIO(download(page, "Download Excel"))).active.max_row == 7
    saved = download(page, "Save results to reopen (JSON Lines)")
    page.reload()
    tab(page, "Batch")
    upload(page, "batch-file", "saved.jsonl", saved)
    expect(entries).to_have_count(6)


def test_one_authors_file_opens_on_its_summary(page):
    tab(page, "Batch")
    upload(page, "batch-file", "photo.csv", bytes(range(256)))
    expect(page.locator("#preview")).to_contain_text("not a table")
    content = f"user,date,text,other\nash,01/02/2026,{CRY},x\nash,03/04/2026,{RISK},some other words\n".encode()
    upload(page, "batch-file", "ash.csv", content)
    expect(page.locator("#preview")).to_contain_text("day first or month first")
    page.get_by_label("Day first").check()
    expect(page.locator("#preview")).to_contain_text("3 Apr 2026")
    page.get_by_role("button", name="Change the columns").click()
    for column, shown in (("other", "some other words"), ("text", RISK)):
        choose(page, "Text column", column)
        expect(page.locator("#preview")).to_contain_text(shown)
    press(page, "Analyse all")

    summary = page.locator("#summary")
    expect(summary.locator(".se-alert")).to_be_visible()
    page.get_by_label("Last two weeks").check()
    expect(summary).not_to_contain_text(CRY)
    page.get_by_label("All time").check()
    expect(summary).to_contain_text(CRY)
    page.get_by_role("button", name=f"Dismiss: {RISK}").click()
    expect(summary).to_contain_text("1 quote dismissed")
    report = download(page, "Download this as a report").decode()
    assert CRY in report and RISK not in report and "tagger@" in report


def test_pasted_posts(page):
    tab(page, "Batch")
    page.get_by_label("Or paste several posts").fill(f"{FINE}\n> {CRY}")
    press(page, "Use these posts")
    press(page, "Analyse all")
    expect(page.locator("#posts .se-entry")).to_have_count(2)
    expect(page.locator("#posts")).to_contain_text("Marks in quoted words")


def test_passing_through_a_filter_keeps_the_readers_place(page):
    run_batch(page, "thirty.csv", ("text\n" + f"{CRY}\n" * 30).encode())
    press(page, "Next")
    expect(page.locator("#posts")).to_contain_text("page 2 of 2")
    page.get_by_label("Sort by", exact=True).focus()
    with page.expect_response("**/queue/join*"):
        page.keyboard.press("Tab")
    page.wait_for_timeout(1500)
    expect(page.locator("#posts")).to_contain_text("page 2 of 2", timeout=1)


def start_many(page):
    tab(page, "Batch")
    upload(page, "batch-file", "many.csv", MANY)
    press(page, "Analyse all")
    expect(page.locator("#batch-status")).to_contain_text("left")


def test_stopping_keeps_what_is_done_and_a_closed_page_frees_its_worker(page, browser, app):
    for _ in range(2):
        other = visit(browser, app.url)
        start_many(other)
        other.context.close()
    start_many(page)
    press(page, "Stop")
    expect(page.locator("#batch-status")).to_contain_text("Stopped after")
    done = re.search(r"after ([\d,]+)", page.locator("#batch-status").inner_text()).group(1)
    expect(page.locator("#posts")).to_contain_text(f"{done} post")
