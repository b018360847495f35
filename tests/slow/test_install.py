"""One fresh environment, used first as a Space and then for the two ways to install."""

import json
import os
import subprocess
import sys
import venv
from importlib.metadata import version
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.fakes import mock_server
from tests.samples import CRY, POSTS
from tests.serving import explore, run_batch, running_app, visit

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fresh")
    run(sys.executable, "-m", "explorer", "space", folder / "space")
    venv.create(folder / "env", with_pip=True)
    builder = f"gradio[oauth,mcp]=={version('gradio')}"
    pip = folder / "env/bin/pip", "install", "-qq", "--no-compile", "--retries=0"
    run(*pip, "-r", folder / "space/requirements.txt", builder, cwd=folder)
    return folder


def test_the_space_runs(fresh, browser, tmp_path, wt5_base):
    with running_app(tmp_path, [fresh / "env/bin/python", "app.py"], cwd=fresh / "space") as app:
        page = visit(browser, app.url)
        expect(page.get_by_text("Posts go to the server that hosts this page")).to_be_visible()
        explore(page, CRY)
        expect(page.locator("#answer mark")).to_have_text([CRY, CRY])
        run_batch(page, "posts.csv", POSTS)
        page.context.close()


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_install_works_from_another_folder_offline_and_without_utf8(fresh, way, tmp_path):
    source, pip, command = f"git+{ROOT.as_uri()}", fresh / "env/bin/pip", fresh / "env/bin/symptom-explorer"
    if way == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT, stdout=subprocess.DEVNULL)
        source = next(tmp_path.glob("*.whl"))
    run(pip, "uninstall", "-qqy", "symptom-explorer")
    run(pip, "install", "-qq", source)
    run(command, "download", cwd=tmp_path)
    (tmp_path / "posts.csv").write_text(f"text\n😞 Café closed. {CRY}\n", encoding="utf-8")
    with mock_server(lambda *_: (500, {})) as (hub, asked):
        bare = {"HF_ENDPOINT": hub, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
        arguments = "predict", "posts.csv", "-m", "tagger", "-m", "wt5", "-o", "out.jsonl"
        run(command, *arguments, cwd=tmp_path, env={**os.environ, **bare})
        with running_app(tmp_path, [command], **bare) as app:
            assert "Traceback" not in app.log()
    assert not asked
    assert [json.loads(line)["spans"][-1]["text"] for line in (tmp_path / "out.jsonl").read_bytes().splitlines()] == [
        CRY
    ] * 2
