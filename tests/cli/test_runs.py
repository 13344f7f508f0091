import json

import pytest

from tests.canvases import canvas, end, fields, path, pause, post
from tests.outside import Reply

pytestmark = pytest.mark.slow


def test_a_run_is_followed_answered_and_retried(edgewise, api, outside):
    form = fields(amount="number", postcode="string")
    paying = post(
        "pay", f"{outside.url}/pay", path("nodes.ask"), inputs={"bearer_token": {"secret": "TOKEN"}}
    )
    api.ok(
        "PUT",
        "/workflows/pay",
        canvas([pause("ask", form=form), paying, end(got=path("nodes.pay.body.got"))]),
    )
    edgewise("secrets", "set", "TOKEN", stdin="very secret\n")
    edgewise("secrets", "allow", "TOKEN", "--host", outside.url.removeprefix("http://"))
    assert (
        "other.example, code."
        in edgewise("secrets", "allow", "TOKEN", "--host", "Other.example", "--code").stdout
    )
    outside.script("/pay", Reply(503))

    first = json.loads(edgewise("run", "pay", "--json").stdout)["id"]
    assert first in edgewise("runs", "waiting").stdout
    assert (
        "replied 503"
        in edgewise("runs", "answer", first, "approved", "amount=5", "postcode=01234", code=1).stdout
    )
    second = json.loads(edgewise("runs", "retry", first, "--json").stdout)
    assert second["output"]["got"] == {"amount": 5, "postcode": "01234", "answered_by": "key:admin"}
    assert outside.calls["/pay"][1].headers["authorization"] == "Bearer very secret"
    assert "ask succeeded (reused)" in edgewise("runs", "follow", second["id"]).stdout
    assert "pay succeeded (stand-in)" in edgewise("run", "pay", "--dry-run", "--follow").stdout
