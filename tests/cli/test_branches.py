import json

import pytest

from tests.api.test_branches import LIMIT
from tests.canvases import loan

pytestmark = pytest.mark.slow


def test_a_change_is_branched_reviewed_merged_and_published(edgewise, installation, api):
    api.ok("PUT", "/workflows/loan", loan())
    api.ok("POST", "/workflows/loan/publish", {"version": 1})
    api.run("/workflows/loan", {"income": 100, "debt": 35})
    edgewise("branches", "create", "loan", "stricter")
    api.ok("PUT", "/workflows/loan?branch=stricter", loan(0.3))
    api.ok("PUT", "/workflows/loan", loan(0.5))
    assert "decline" in edgewise("run", "loan", "income=100", "debt=35", "--branch", "stricter").stdout
    assert "theirs (the main line): 0.5" in edgewise("branches", "update", "loan", "stricter", code=1).stdout
    edgewise("branches", "update", "loan", "stricter", "--set", f"{LIMIT}=0.25")
    edgewise("reviews", "policy", "loan", "--require-approval")
    edgewise("reviews", "open", "loan", "Stricter", "--branch", "stricter")

    shown = edgewise("reviews", "show", "loan", 1).stdout
    for expected in ("main v1 → stricter v3", "value: 0.25", "published: different", "1 would change"):
        assert expected in shown
    reviewer = installation.new_user(api, "reviewer", "editor")
    approving = installation.command(*shown.split()[-5:], EDGEWISE_API_KEY=reviewer.key)
    assert approving.returncode == 0, approving.stderr
    merged = json.loads(edgewise("branches", "merge", "loan", "stricter", "--json").stdout)
    edgewise("publish", "loan", merged["version"])
