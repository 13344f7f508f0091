from edgewise_authoring.catalog.functions import function_reference
from edgewise_authoring.catalog.reference import node_reference
from edgewise_core.language.feel.lowering import function_names
from tests.conftest import ROOT


def test_the_committed_node_reference_is_what_the_declarations_say():
    assert (ROOT / "docs/node-reference.md").read_text(encoding="utf-8") == node_reference(), (
        "run `make contracts`"
    )


def test_the_committed_function_reference_is_what_the_table_says():
    page = (ROOT / "docs/function-reference.md").read_text(encoding="utf-8")
    assert page == function_reference(), "run `make contracts`"
    assert [name for name in function_names() if f"| `{name}(" not in page] == []
