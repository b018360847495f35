import errno
import json
import os

import pytest

from explorer.data.posts import PostFile
from explorer.data.source import Source
from explorer.methods.base import Run
from explorer.workflows.stream import predict_to_file
from tests.fakes import FakeMethod
from tests.samples import POSTS

FILE = PostFile.open(Source.of_bytes("a.csv", b"text\n" + b"I cry\nfine\n" * 30))


@pytest.fixture
def posts(tmp_path):
    (tmp_path / "posts.csv").write_bytes(POSTS)
    return tmp_path / "posts.csv"


def stream(output, identity="job", stop_at=None):
    def on_post(number):
        if number == stop_at:
            raise KeyboardInterrupt

    return predict_to_file(FILE, [FakeMethod("a"), FakeMethod("b")], Run(), output, identity, None, on_post)


@pytest.mark.parametrize(("identity", "resumed"), [("job", 20), ("another", 0)])
def test_a_killed_run_resumes_with_no_row_lost_or_doubled(tmp_path, identity, resumed):
    output, partial = tmp_path / "out.jsonl", tmp_path / "out.jsonl.partial"
    with pytest.raises(KeyboardInterrupt):
        stream(output, stop_at=21)
    assert not output.exists()
    partial.write_bytes(partial.read_bytes()[:-9])
    assert stream(output, identity).resumed == resumed
    stream(tmp_path / "whole.jsonl")
    assert output.read_bytes() == (tmp_path / "whole.jsonl").read_bytes()
    assert not list(tmp_path.glob("*.partial*"))


def test_the_records_follow_the_contract(cli, posts, tmp_path):
    status, _, err = cli("predict", posts, "-m", "tagger", "-m", "mbert-t5", "-o", tmp_path / "out.jsonl")
    records = [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]
    assert status == 0 and "symptom-explorer train mbert-t5" in err
    assert [(r["id"], r["method"]) for r in records[:3]] == [("a1", "tagger"), ("a1", "mbert-t5"), ("a2", "tagger")]
    assert list(records[2])[:10] == [
        "format",
        "id",
        "text",
        "method",
        "model",
        "label",
        "score",
        "spans",
        "unmatched",
        "reason",
    ]
    (span,) = records[2]["spans"]
    assert records[2]["text"][span["start"] : span["end"]] == span["text"] and span["symptoms"] == ["sleep_changes"]
    assert {record["label"] for record in records[1::2]} == {"no_answer"}


@pytest.mark.parametrize(("suffix", "start"), [(".csv", b"\xef\xbb\xbf"), (".XLSX", b"PK"), (".html", b"<!doctype")])
def test_other_outputs(cli, posts, tmp_path, suffix, start):
    assert cli("predict", posts, "-o", tmp_path / f"out{suffix}")[0] == 0
    assert (tmp_path / f"out{suffix}").read_bytes().lstrip().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("absent.csv", "-o", "o.jsonl"), "no file"),
        (("posts.csv", "-o", "o.jsonl", "-m", "nope"), "Choose one of"),
        (("posts.csv", "-o", "o.pdf"), ".jsonl"),
        (("posts.csv", "-o", "posts.csv"), "replace the input"),
        (("posts.csv", "-o", "o.jsonl", "--text-column", "nope"), "no column"),
    ],
)
def test_bad_input_is_status_2_with_a_message(cli, posts, monkeypatch, arguments, cause):
    monkeypatch.chdir(posts.parent)
    status, _, err = cli("predict", *arguments)
    assert status == 2 and cause in err and "Traceback" not in err
    assert posts.read_bytes() == POSTS and not list(posts.parent.glob("o.*"))


def test_a_full_disk_is_named_and_leaves_the_old_result(cli, posts, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "out.jsonl").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    status, _, err = cli("predict", posts, "-o", tmp_path / "out.jsonl")
    assert status == 2 and "No space left" in err and (tmp_path / "out.jsonl").read_text() == "old"


def test_all_eleven_methods_are_listed_and_say_what_they_need(cli):
    rows = json.loads(cli("methods", "--json")[1])
    assert len(rows) == 11 and rows[0]["key"] == "tagger"
    assert all(row["available"] != bool(row["reason"]) and row["base_model"] for row in rows)
