import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

from tests.fakes import completion, mock_server
from tests.samples import CRY, FINE, RISK, SLEEP
from tests.serving import choose, download, explore, press, tab


def test_a_post_side_by_side_with_the_shipped_models(page, wt5_base):
    explore(page, f"😞😞 The bus was late. {CRY}")
    for method in ("tagger", "wt5"):
        expect(page.locator(f"#answer [data-method={method}] mark")).to_have_text([CRY])
    expect(page.locator("#answer .se-headline")).to_contain_text("Symptom markers found")
    assert CRY.encode() in download(page, "Download a report")

    page.get_by_label("Sentence tagger").first.uncheck()
    explore(page, RISK)
    expect(page.locator("#answer .se-alert")).to_contain_text(RISK)
    expect(page.locator("#answer [data-method]")).to_have_count(1)

    explore(page, FINE)
    expect(page.locator("#answer")).to_contain_text("This rules nothing out")
    explore(page, "  ")
    expect(page.locator("#answer")).to_contain_text("The post is empty")


def test_a_server_gets_posts_only_once_ticked_and_its_failure_leaves_the_other_cards(page):
    replies = [completion(f"positive explanation: {SLEEP} explanation: <img src=x>"), (500, {}), (500, {}), (401, {})]

    def respond(path, _):
        return (200, {"data": [{"id": "mock-1"}]}) if path == "/models" else replies.pop(0 if len(replies) == 4 else -1)

    with mock_server(respond) as (url, seen):
        page.get_by_label("WT5").first.uncheck()
        press(page, "Methods")
        page.get_by_role("button", name="Set up a chat method").click()
        page.get_by_label("Server address").fill(url)
        page.get_by_label("API key").fill("sk-mine")
        press(page, "Connect")
        expect(page.locator("#server-status")).to_contain_text("may be retired")
        choose(page, "Model", "mock-1")
        expect(page.locator("#server-status")).to_contain_text("ready, with mock-1")

        tab(page, "Explore")
        explore(page, CRY)
        expect(page.locator("#answer mark")).to_have_text([CRY])
        assert {request["path"] for request in seen} == {"/models"}

        page.get_by_label(f"GPT (sends posts to {url.removeprefix('http://')})").first.check()
        explore(page, SLEEP)
        card = page.locator('#answer [data-method="gpt-3.5"]')
        expect(card).to_contain_text("Model: mock-1")
        expect(card.locator(".se-unmatched")).to_contain_text("<img src=x>")
        explore(page, CRY)
        expect(card).to_contain_text("did not accept the API key")
        expect(page.locator("#answer [data-method=tagger] mark")).to_have_text([CRY])


def test_the_explain_endpoint_is_the_only_public_one(app):
    client = Client(app.url, verbose=False, analytics_enabled=False)
    assert list(client.view_api(return_format="dict")["named_endpoints"]) == ["/explain"]
    (record,) = client.predict(CRY, ["tagger"], api_name="/explain")
    assert (record["format"], record["label"], record["spans"][0]["text"]) == (1, "positive", CRY)
    for arguments, cause in ((("x" * 100_001, ["tagger"]), "100,000"), (("x", ["nope"]), "no method")):
        with pytest.raises(AppError, match=cause):
            client.predict(*arguments, api_name="/explain")
    client.close()
