from edgewise_authoring.catalog.reference import node_reference
from tests.conftest import ROOT


def test_the_committed_node_reference_is_what_the_declarations_say():
    assert (ROOT / "docs/node-reference.md").read_text(encoding="utf-8") == node_reference(), (
        "run `make contracts`"
    )
