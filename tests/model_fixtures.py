"""One scripted model, and one installation that has it as its own."""

import pytest

from tests.installation import Installation
from tests.model_server import ModelServer
from tests.outside import ALLOWED_HOST


def pytest_addoption(parser):
    parser.addoption(
        "--real-model", action="store_true", help="Also try the model that EDGEWISE_LLM_* names."
    )


@pytest.fixture(scope="session")
def model_server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def model(model_server):
    """The scripted server, with nothing queued and no request on record."""
    model_server.reset()
    return model_server


@pytest.fixture(scope="session")
def model_installation(request, model_server, tmp_path_factory):
    """Its workflows may reach that server's address and `outside`'s, and no other private one."""
    options = ["--split"] if request.config.getoption("--split") else []
    settings = {
        "llm_base_url": model_server.url,
        "llm_api_key": "installation-key",
        "llm_model": "scripted",
        "egress_allow": f"127.0.0.1,{ALLOWED_HOST}",
    }
    with Installation(tmp_path_factory.mktemp("with-model"), *options, **settings) as running:
        yield running


@pytest.fixture
def model_api(model_installation, model):  # noqa: ARG001
    """The admin of a new tenant there. Using it resets the scripted server."""
    client = model_installation.new_tenant()
    yield client
    client.close()


@pytest.fixture
def own_model(api):
    """A scripted server as the `default` model of `api`'s tenant, which saves starting an installation."""
    with ModelServer(ALLOWED_HOST) as server:
        api.ok("PUT", "/models/default", {"base_url": server.url, "model": "scripted"})
        yield server
