import json

import pytest

pytestmark = pytest.mark.slow


def test_a_key_acts_as_its_user_until_it_is_revoked(edgewise, installation):
    edgewise("users", "create", "analyst", "--role", "editor", stdin="a long pass phrase\n")
    creating = ("keys", "create", "laptop", "--role", "viewer", "--user")
    assert "no user 'nobody'" in edgewise(*creating, "nobody", code=1).stderr
    made = json.loads(edgewise(*creating, "analyst", "--json").stdout)
    holder = installation.client(made["api_key"])
    me = holder.ok("GET", "/me")
    assert (me["user"], me["role"]) == ("analyst", "viewer")
    edgewise("keys", "revoke", made["id"])
    holder.refused(401, "invalid_key", "GET", "/me")
