"""`make test-llm`. Unlike the protocol tests these need a capable model: how many pass is its score."""

import pytest

from tests.assistant.tasks import TASKS
from tests.models.test_real_model import api, endpoint  # noqa: F401


@pytest.mark.parametrize("name", TASKS)
def test_the_assistant_builds(api, name):  # noqa: F811
    assert TASKS[name].attempt(api) == []
