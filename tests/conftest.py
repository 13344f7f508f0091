from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.installation import Installation
from tests.outside import Outside

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

pytest_plugins = ["tests.docs.building", "tests.model_fixtures"]

ROOT = Path(__file__).parents[1]


def pytest_addoption(parser):
    parser.addoption("--split", action="store_true", help="Run the API tests with a process per service.")
    parser.addoption("--corpus", type=Path, help="A folder of real workflows and their recorded results.")


@pytest.fixture(scope="session", autouse=True)
def spare_keys(tmp_path_factory):
    """No backup that a test makes leaves its key in the user's own folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EDGEWISE_SPARE_KEYS", str(folder := tmp_path_factory.mktemp("spare-keys")))
        yield folder


@pytest.fixture(scope="session")
def installation(request, tmp_path_factory):
    """Its sweep is so rare that whatever gets indexed must have come through the stream."""
    options = ["--split"] if request.config.getoption("--split") else []
    with Installation(tmp_path_factory.mktemp("shared"), *options, sweep_seconds=3600) as running:
        yield running


@pytest.fixture
def outside():
    with Outside() as server:
        yield server


@pytest.fixture
def api(installation):
    """The admin of a tenant that no other test uses."""
    client = installation.new_tenant()
    yield client
    client.close()


@pytest.fixture(scope="session")
def corpus(request):
    return request.config.getoption("--corpus") or pytest.skip("needs --corpus")
