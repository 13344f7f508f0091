import json

import pytest

from tests.canvases import START, canvas, effect, node

pytestmark = pytest.mark.slow


def test_a_canvas_is_reviewed_repaired_and_continued(api, edgewise):
    workflow_id = api.create(canvas([START, effect("draft"), node("say", "answer")])).rpartition("/")[2]
    unguarded, unread = json.loads(edgewise("advice", "review", workflow_id, "--json").stdout)["findings"]
    assert unguarded["id"] in edgewise("advice", "repair", workflow_id, "1", code=1).stderr
    assert "Saved version 2" in edgewise("advice", "repair", workflow_id, unguarded["id"]).stdout
    edgewise("advice", "dismiss", workflow_id, unread["id"])
    assert "found nothing" in edgewise("advice", "review", workflow_id).stdout
    assert "lists no repair" in edgewise("advice", "repair", workflow_id, unread["id"], code=1).stderr
    edgewise("advice", "restore", workflow_id, unread["id"])
    assert "Nothing reads the result of draft." in edgewise("advice", "review", workflow_id).stdout
    assert "nodes.draft.output" in edgewise("advice", "bindings", workflow_id, "say").stdout
    assert "llm" in edgewise("advice", "next", workflow_id, "start").stdout
