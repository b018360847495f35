"""axe-core on every tab, light and dark, wide and narrow. Screenshots are left in pytest's temporary folder."""

import subprocess

import pytest
from playwright.sync_api import expect

from tests.samples import CRY, POSTS, RISK, SLEEP
from tests.serving import explore, press, run_batch, running_app, tab, visit

pytestmark = pytest.mark.slow

AUDIT = """async () => (await axe.run(".se", {resultTypes: ["violations"]})).violations
    .map((each) => `${each.id}: ${each.nodes[0].html.slice(0, 150)} ${each.nodes[0].failureSummary}`)"""


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("axe")
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, "axe-core"], check=True)
    return (folder / "node_modules/axe-core/axe.min.js").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("app")) as started:
        yield started


def test_every_tab(browser, app, axe, tmp_path):
    page, problems = visit(browser, app.url), []
    page.add_script_tag(content=axe)

    def audit(name):
        for width, dark in ((1280, False), (390, True), (390, False), (1280, True)):
            page.set_viewport_size({"width": width, "height": 900})
            page.evaluate("dark => document.body.classList.toggle('dark', dark)", dark)
            page.wait_for_timeout(700)
            problems.extend(f"{name}, {width}, dark={dark}: {each}" for each in page.evaluate(AUDIT))
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                problems.append(f"{name} is wider than {width} pixels")
            page.screenshot(path=tmp_path / f"{name}-{width}-{'dark' if dark else 'light'}.png", full_page=True)

    explore(page, f"{SLEEP} {CRY} I hate myself. Nothing is fun any more. {RISK}")
    expect(page.get_by_text("Download a report")).to_be_visible()
    audit("explore")
    run_batch(page, "posts.csv", POSTS)
    page.locator(".se-entry").first.click()
    audit("posts")
    for name in ("At a glance", "Over time", "Charts"):
        tab(page, name)
        audit(name.lower().replace(" ", "-"))
    tab(page, "Review")
    page.get_by_label("Assessor’s name").fill("A")
    press(page, "Draw a sample and start")
    page.get_by_text("Correct the label").click()
    audit("review")
    tab(page, "Metrics")
    expect(page.get_by_text("All figures")).to_be_visible()
    audit("metrics")
    tab(page, "Methods")
    audit("methods")
    page.context.close()
    assert not problems, "\n".join(problems)


def test_by_keyboard_alone(browser, app):
    page = visit(browser, app.url)

    def reach(words):
        for _ in range(80):
            page.keyboard.press("Tab")
            focused = page.evaluate(
                "e => (e = document.activeElement, e.placeholder || e.ariaLabel || e.innerText || '')"
            )
            if focused.strip().startswith(words):
                return
        pytest.fail(f"The Tab key never reaches {words!r}")

    def use(words):
        reach(words)
        page.keyboard.press("Enter")

    expect(page.get_by_placeholder("Paste a social-media post")).to_be_visible()
    reach("Paste a social-media post")
    page.keyboard.type(CRY)
    use("Analyse")
    expect(page.locator("#answer mark").first).to_have_text(CRY)
    use("Batch")
    reach("One a line")
    page.keyboard.type(CRY)
    use("Use these posts")
    expect(page.locator("#preview")).to_contain_text("1 post")
    use("Analyse all")
    expect(page.locator(".se-entry")).to_be_visible()
    use("1")
    expect(page.locator("#posts mark")).to_have_text(CRY)
    page.context.close()
