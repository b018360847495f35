"""The chat path on a real, small instruct model. It proves the path, not the quality."""

import subprocess
import sys
from pathlib import Path

import pytest

from explorer import explain
from explorer.data.labelled import write_labelled
from explorer.methods.hub import local_copy
from tests import tiny
from tests.samples import CRY
from tests.serving import free_port, wait_for

pytestmark = pytest.mark.slow
SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def assert_it_replied(prediction):
    print(f"\n{prediction.model}: {prediction.label}, {prediction.reason}, {prediction.details}")
    assert "SmolLM2" in prediction.model and prediction.details["output_tokens"] > 0


def test_a_real_compatible_server(monkeypatch):
    port, folder = free_port(), str(local_copy(SMALL))
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        folder,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with subprocess.Popen([*command, "--dtype", "float32"]) as server:
        try:
            assert wait_for(f"http://127.0.0.1:{port}/health", server)
            for name, value in {"URL": f"http://127.0.0.1:{port}/v1", "MODEL": folder, "CONTEXT": "1700"}.items():
                monkeypatch.setenv(f"SYMPTOM_EXPLORER_MISTRAL_{name}", value)
            assert_it_replied(explain(CRY, "mistral"))
        finally:
            server.terminate()


def test_qlora_from_training_to_answering(cli, tmp_path, monkeypatch):
    write_labelled(tmp_path / "posts.jsonl", tiny.posts()[10:16])
    assert (
        cli(
            "train", "mentalmistral", "--recipe", "laptop", "--train", tmp_path / "posts.jsonl", "--set", "accumulate=1"
        )[0]
        == 0
    )
    monkeypatch.setenv("SYMPTOM_EXPLORER_MENTALMISTRAL_CONTEXT", "1500")
    assert_it_replied(explain(CRY, "mentalmistral"))
