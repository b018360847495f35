import os
import sys

import pytest
from hypothesis import settings

from explorer.cli import main
from explorer.core.settings import PREFIX
from tests import tiny

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_settings_of_the_user(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith((PREFIX, "OPENAI_", "SPACE_ID"))]:
            patch.delenv(name)
        for name in ("DATA", "CACHE"):
            patch.setenv(PREFIX + name, str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv(PREFIX + "DATA", str(tmp_path / "data"))
    monkeypatch.setenv(PREFIX + "CACHE", str(tmp_path / "cache"))
    return tmp_path


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process, and return its exit status, stdout and stderr."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["symptom-explorer", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def bases(tmp_path_factory):
    """Folders of tiny, random models by architecture."""
    return tiny.write_bases(tmp_path_factory.mktemp("bases"))


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return tiny.write_corpus(tmp_path_factory.mktemp("corpus"))


def _with_bases(key):
    """A shipped adapter needs its base model, so tests of it are skipped on a machine that cannot fetch that."""
    from explorer.core.errors import MethodError
    from explorer.methods.hub import local_copy
    from explorer.methods.registry import get_method

    try:
        for name in get_method(key).base_models():
            local_copy(name)
    except MethodError as error:
        pytest.skip(str(error))
    return key


@pytest.fixture(scope="session")
def wt5_base():
    _with_bases("wt5")


@pytest.fixture(scope="session", params=["wt5", "wbart", "t5-t5", "bert-t5"])
def fine_tuned(request):
    """The key of each shipped method of the study in turn."""
    return _with_bases(request.param)


@pytest.fixture(scope="session")
def browser():
    from tests.serving import chromium

    with chromium() as started:
        yield started
