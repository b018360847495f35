import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from explorer.core.errors import MethodError
from explorer.core.records import Post
from explorer.methods import formats
from explorer.methods.base import Run
from explorer.methods.cache import ModelCache
from explorer.methods.hub import load_tokenizer, local_copy
from explorer.methods.manifest import Prompting
from explorer.methods.windows import fitting_windows
from tests.fakes import FakeMethod, mock_server, results_of


def test_one_bad_post_costs_only_itself_and_its_text_is_not_in_the_reason():
    answers = [result.lead for result in results_of("I cry", "boom secret", "", "x" * 100_001, "fine")]
    assert [each.label for each in answers] == ["positive", "no_answer", "no_answer", "no_answer", "negative"]
    assert "secret" not in answers[1].reason and "empty" in answers[2].reason and "100,000" in answers[3].reason


def test_predicting_is_lazy_and_stops_when_cancelled():
    run = Run()
    answers = FakeMethod().predict((Post(str(n), "fine") for n in itertools.count()), run)
    assert next(answers).id == "0"
    run.cancel.set()
    assert len(list(answers)) < FakeMethod.chunk_size


def test_the_cache_loads_once_and_never_drops_a_model_in_use():
    cache, loads, together = ModelCache(lambda: 10), [], threading.Barrier(4)

    def use(key):
        return cache.use(key, key, lambda: loads.append(key) or SimpleNamespace(nbytes=8))

    def hold(_):
        with use("a"):
            together.wait()

    list(ThreadPoolExecutor(4).map(hold, range(4)))
    with use("a"), use("b"), use("a"):
        assert loads == ["a", "b"]
    with use("b"):
        assert loads == ["a", "b", "b"]


@pytest.mark.parametrize(
    ("output", "quotes"),
    [
        ("negative", []),
        ("positive explanation: One. explanation: Two.", ["One.", "Two."]),
        ("positive", None),
        ("positive explanation:", None),
        ("negative explanation: One.", None),
        ("Yes, very sad", None),
        ("", None),
    ],
)
def test_the_studys_target_format(output, quotes):
    assert formats.parse_target(output, Prompting()) == quotes
    assert quotes is None or formats.target(quotes, Prompting()) == output


def test_the_studys_input_format():
    assert formats.source("So\ntired.", Prompting()) == "explain symptom post: So tired."


def test_text_that_overflows_a_window_is_halved_not_cut():
    text = "睡" * 500 + " a few words"
    windows = fitting_windows(text, 32, 50, list)
    assert max(len(tokens) for _, tokens in windows) <= 50
    assert "".join(text[start:end] for (start, end), _ in windows).replace(" ", "") == text.replace(" ", "")


def test_a_missing_tokenizer_is_an_error(tmp_path, bases):
    with pytest.raises(MethodError, match="missing or damaged"):
        load_tokenizer(tmp_path)
    with pytest.raises(MethodError, match="missing or damaged"):
        load_tokenizer(bases["t5"], expected_size=32_100)


def test_a_base_that_cannot_be_downloaded_says_what_to_do(monkeypatch):
    from functools import partial

    import huggingface_hub

    with mock_server(lambda *_: (404, {})) as (url, seen):
        monkeypatch.setattr(
            huggingface_hub, "snapshot_download", partial(huggingface_hub.snapshot_download, endpoint=url)
        )
        with pytest.raises(MethodError, match="symptom-explorer download"):
            local_copy("example/absent", download=False)
        assert not seen
        with pytest.raises(MethodError, match=r"could not be downloaded.*internet connection"):
            local_copy("example/absent")
