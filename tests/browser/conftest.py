import pytest

from tests.serving import running_app, visit


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("app")) as started:
        yield started


@pytest.fixture
def page(browser, app):
    page = visit(browser, app.url)
    yield page
    page.context.close()
