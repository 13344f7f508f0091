from decimal import Decimal

from hypothesis import example, given, settings
from hypothesis import strategies as st

from edgewise.folders.yaml_text import has_inner_comments, heading_of, to_yaml
from edgewise.formats.documents import read_document
from edgewise_core.values.codec import write_json

TRAPS = [
    "no",
    "null",
    "",
    "1e3",
    "0.10",
    "007",
    "1_000",
    "2026-03-01",
    "<<",
    "=",
    "a: b",
    " # x",
    "a\r\nb\n\n",
]
TEXTS = st.text() | st.text("a \n#:-'\"\t\x85\u2028\ufeff,[{?|") | st.sampled_from(TRAPS)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=8)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(VALUES)
@example(
    [Decimal("0.1234567890123456789012345"), Decimal("1.2345678901234567890123e-30"), 10**40, 1e22, 1.0, 1]
)
@example({trap: trap for trap in TRAPS})
def test_a_value_reads_back_exactly(value):
    text = to_yaml({"value": value})
    assert write_json(read_document(text.encode())) == write_json({"value": value})
    assert not has_inner_comments(text)


def test_comments_are_found():
    assert heading_of("# Loans\n\nname: a\n") == "# Loans\n\n"
    assert not has_inner_comments("# Loans\nname: 'a # b'\n")
    assert has_inner_comments("name: a\n# the end\n")
    assert has_inner_comments("name: a # why\nnodes: []\n")
