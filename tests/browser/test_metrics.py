from playwright.sync_api import expect

from tests.samples import CRY, FINE, SLEEP
from tests.serving import press, tab, upload


def test_shipped_published_and_own_results(page):
    plots = page.locator(".js-plotly-plot:visible")
    tab(page, "Metrics")
    expect(page.get_by_text("no clinician has checked them")).to_be_visible()
    expect(plots.first).to_contain_text("Sentence tagger")
    tab(page, "Experiments")
    expect(plots.first).to_contain_text("CAMS-Stress")
    expect(plots.last).to_contain_text("Training posts")
    tab(page, "Published")
    expect(plots.first).to_contain_text("Vicuna")
    expect(plots.first).not_to_contain_text("Sentence tagger")

    tab(page, "Your own data")
    upload(page, "gold-file", "mine.csv", f"post,label\n{CRY},yes\n{FINE},control\n{SLEEP},0\n".encode())
    expect(page.locator("#own-status")).to_contain_text("3 posts")
    press(page, "Score")
    page.get_by_role("button", name="1 labelled negative: Symptom markers found").click()
    expect(page.locator("[data-reveal] mark")).to_have_text([SLEEP])
