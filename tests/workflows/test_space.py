import base64
import json
from functools import partial

import huggingface_hub
import pytest
import yaml

from tests.fakes import mock_server

WEIGHTS = "models/tagger/model.onnx.gz"


@pytest.mark.parametrize(("hardware", "torch"), [("cpu", "torch==2.13.0+cpu"), ("zerogpu", "torch==2.11.0")])
def test_the_folder_is_a_whole_space(cli, tmp_path, hardware, torch):
    space = tmp_path / "space"
    assert cli("space", space, "--hardware", hardware)[0] == 0
    front = yaml.safe_load((space / "README.md").read_text(encoding="utf-8").split("---")[1])
    requirements = (space / "requirements.txt").read_text().splitlines()
    assert (front["sdk"], front["python_version"], front["app_file"]) == ("gradio", "3.12.12", "app.py")
    assert len(front["short_description"]) <= 60
    preloaded = {line.split()[0] for line in front["preload_from_hub"]}
    assert preloaded == {"google/flan-t5-small", "facebook/bart-base", "google-bert/bert-base-uncased"}
    assert torch in requirements and not any(line.startswith(("gradio", "pytest", "-e")) for line in requirements)
    assert ("@spaces.GPU" in (space / "app.py").read_text()) == (hardware == "zerogpu")
    assert "*.gz filter=lfs" in (space / ".gitattributes").read_text()
    assert (space / WEIGHTS).is_file()
    assert (space / "explorer" / "ui" / "app.py").is_file()


def test_a_folder_of_other_things_is_left_alone(cli, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert cli("space", tmp_path)[0] == 2 and (tmp_path / "README.md").read_text() == "mine"


def hub(path, body):
    if path.endswith("/repos/create"):
        return 200, {"url": "https://huggingface.co/spaces/user/demo"}
    if "/preupload/" in path:
        files = [
            {"path": f["path"], "uploadMode": "lfs" if f["size"] > 1e6 else "regular", "shouldIgnore": False}
            for f in body["files"]
        ]
        return 200, {"files": files}
    if path.endswith("/objects/batch"):
        return 200, {"objects": json.loads(body)["objects"]}
    if "/commit/" in path:
        return 200, {"commitUrl": "https://huggingface.co/spaces/user/demo/commit/1", "commitOid": "1"}
    return 200, [] if "/tree/" in path else {}


@pytest.fixture
def push(cli, tmp_path, monkeypatch):
    def run(respond):
        with mock_server(respond) as (url, seen):
            monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_XET", True)
            monkeypatch.setattr(huggingface_hub, "HfApi", partial(huggingface_hub.HfApi, endpoint=url, token="hf_test"))
            return cli("space", tmp_path / "space", "--hardware", "zerogpu", "--push", "user/demo"), seen

    return run


def test_the_push_makes_a_private_space_and_commits_the_folder(push):
    (status, _, err), seen = push(hub)
    assert status == 0, err
    created = seen[0]["body"]
    assert (created["sdk"], created["hardware"]) == ("gradio", "zero-a10g") and "private" in str(created)
    lines = [
        json.loads(line) for request in seen if "/commit/" in request["path"] for line in request["body"].splitlines()
    ]
    files = {line["value"]["path"]: line for line in lines if "path" in line["value"]}
    assert files[WEIGHTS]["key"] == "lfsFile"
    assert b"hosted=True" in base64.b64decode(files["app.py"]["value"]["content"])


def test_a_refused_push_says_what_to_do(push):
    (status, _, err), _ = push(lambda *_: (402, {"error": "plan"}))
    assert status == 2 and "paid plan" in err
