"""How the model nodes read what a model wrote, without a run."""

from contextlib import nullcontext
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from edgewise_core.nodes.models.choices import Option
from edgewise_core.nodes.models.common import Checked
from edgewise_core.nodes.models.extractor import Extraction
from edgewise_core.values import NodeFailure
from edgewise_executor.effects.models.ballot import Ballot
from edgewise_executor.effects.models.writing import extract
from edgewise_executor.effects.tools.offers import Offer
from edgewise_platform.llm import Endpoint, ModelClient, Tool, user
from tests.model_server import Says

ORDERS = "https://shop.example.com/orders"


@pytest.fixture
async def client(model):
    async with ModelClient(Endpoint(model.url, "m")) as opened:
        yield opened


@pytest.mark.parametrize(
    ("answers", "found"),
    [
        ([{"p": "5"}], 5),
        ([{"p": 5, "why": "It says so"}], 5),
        ([{}], None),
        ([{"p": "five"}, {"p": 5}], 5),
        ([{"result": {"p": 5}}, {"P": 5}, {"p": 5}], 5),
    ],
)
async def test_an_extraction_is_converted_or_asked_for_again(model, client, answers, found):
    model.will(*answers)
    config = Extraction(parameters=[{"name": "p", "type": "integer"}])
    call = SimpleNamespace(config=lambda _: config, inputs={"source": "Five"}, tenant_id=None)
    finished = await extract(SimpleNamespace(asking=lambda _: nullcontext(client)), AsyncMock(), call)
    assert (finished.outputs, len(model.requests)) == ({"p": found}, len(answers))


@pytest.mark.parametrize("thought", ["<think>A?</think>", "<think>A?</think>\n\n"])
async def test_a_bare_letter_after_a_thought_keeps_its_probabilities(model, client, thought):
    model.will(Says(f"{thought}B", tokens=[{thought: 1}, {"B": 0.7, "A": 0.3}]))
    ballot = Ballot([Option(outcome="p"), Option(outcome="q")])
    vote = await ballot.cast(client, Checked(), "Choose.", user("q"))
    assert vote.probabilities == pytest.approx([0.3, 0.7])


@pytest.mark.parametrize(
    ("fixed", "chosen"),
    [
        *(({"url": f"{ORDERS}?user=7"}, {"query": {key: 8}}) for key in ("user", "USER", "user[]")),
        ({"url": f"{ORDERS}?a=1&%75ser="}, {"query": {"user": 8}}),
        ({"query": {"user": 7}}, {"url": f"{ORDERS}?user=8"}),
    ],
)
async def test_a_model_cannot_repeat_a_fixed_query_parameter(fixed, chosen):
    offer = Offer(Tool("orders", "", {}), source := AsyncMock(), "orders", fixed, None)
    with pytest.raises(NodeFailure, match=r"user.* is fixed"):
        await offer.use(None, chosen)
    await offer.use(None, {"query": {"page": 2}})
    source.use.assert_awaited_once_with(None, "orders", {"query": {"page": 2}} | fixed)
