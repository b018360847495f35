import json

from playwright.sync_api import expect

from tests.samples import POSTS
from tests.serving import download, press, run_batch, tab, upload


def test_a_review_from_the_keyboard_to_a_labelled_set(page, cli, tmp_path):
    run_batch(page, "posts.csv", POSTS)
    tab(page, "Review")
    page.get_by_label("Assessor’s name").fill("A")
    press(page, "Draw a sample and start")
    turn = page.locator("#turn")
    expect(turn).to_contain_text("Explanation 1 of 4")
    assert "tagger" not in turn.inner_html().lower()
    for key, number in (("1", 2), ("0", 3), ("u", 2)):
        page.keyboard.press(key)
        expect(turn).to_contain_text(f"Explanation {number} of 4")

    page.get_by_label("Note (optional)").fill("10 words")
    page.get_by_text("Correct the label").click()
    turn.locator("select:visible").first.select_option("sadness")
    page.get_by_role("button", name="Relevant 1", exact=True).click()
    expect(turn).to_contain_text("Explanation 3 of 4")
    expect(page.get_by_label("Note (optional)")).to_have_value("")

    page.reload()
    tab(page, "Review")
    expect(page.locator("#saved")).to_contain_text("2 verdicts, by A")
    page.get_by_label("Assessor’s name").fill("A")
    press(page, "Continue saved review")
    for number in (3, 4):
        expect(turn).to_contain_text(f"Explanation {number} of 4")
        page.keyboard.press("0")
    expect(turn).to_contain_text("All 4 explanations judged")

    page.get_by_role("button", name="Sheets, corrections and deleting").click()
    page.get_by_label("Whose sheet is it?").fill("B")
    upload(page, "sheet-file", "b.xlsx", download(page, "My sheet"))
    page.get_by_role("button", name="Results (names the methods)").click()
    expect(page.locator("#agreement")).to_contain_text("Fleiss’ kappa: 1.00")

    (tmp_path / "gold.jsonl").write_bytes(corrections := download(page, "Corrections, as a labelled set"))
    assert json.loads(corrections)["spans"][0]["symptoms"] == ["sadness"]
    assert json.loads(cli("evaluate", tmp_path / "gold.jsonl", "--json")[1])["tagger"]["true_positives"] == 1

    page.get_by_label("I want to delete").check()
    press(page, "Delete all reviews")
    expect(page.locator("#saved")).to_contain_text("Nothing is saved")
