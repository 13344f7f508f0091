import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic_core import to_json  # noqa: TID251 - as release 0.1.0 wrote

from edgewise_core.values import canonical
from edgewise_core.values.codec import read_json, write_json
from edgewise_core.values.numbers import exact
from edgewise_core.values.schemas import Checker
from edgewise_core.values.wire import dump_json, load_foreign, load_json

SPELLINGS = st.from_regex(
    r"-?(0|[1-9][0-9]{0,40})(\.[0-9]{1,40})?([eE]([-+]?[0-9]{1,2}|-3[0-9]{2}))?", fullmatch=True
)
FLOATS = st.floats(allow_nan=False, allow_infinity=False)


def documents(numbers):
    return st.recursive(
        st.none() | st.booleans() | st.text(max_size=5) | numbers,
        lambda parts: st.lists(parts, max_size=3) | st.dictionaries(st.text(max_size=3), parts, max_size=3),
        max_leaves=8,
    )


@given(SPELLINGS)
def test_a_number_is_read_and_written_with_every_digit(text):
    for read, write in ((read_json, write_json), (load_json, dump_json)):
        number = read(text)
        assert exact(number) == Decimal(text)
        assert json.loads(write(number), parse_float=Decimal) == Decimal(text)


@given(documents(SPELLINGS.map(read_json) | FLOATS))
def test_each_codec_reads_back_what_either_wrote(document):
    indented = write_json(document, json.JSONEncoder(indent=2, ensure_ascii=False))
    for text in (write_json(document), dump_json(document).decode(), indented):
        assert repr(read_json(text)) == repr(load_json(text)) == repr(document)


@given(documents(FLOATS | st.integers()))
def test_what_an_earlier_release_stored_reads_as_it_did(document):
    assert canonical(load_json(to_json(document))) == json.dumps(
        document, sort_keys=True, separators=(",", ":")
    )


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("1" * 1001, "more than 1,000 digits"),
        ("1" * 5000, "more than 1,000 digits"),
        ("0." + "1" * 1001, "more than 1,000 digits"),
        ("1e-99999999999", "more than 1,000 digits"),
        ("1e400", "from 1.8e308"),
        ("[NaN]", "line 1 column 2"),
        ("[" * 5000, "nested"),
    ],
    ids=lambda text: text[:16],
)
def test_what_passes_a_limit_is_refused_with_the_cause(text, why):
    with pytest.raises(ValueError, match=why):
        load_foreign(text)


@pytest.mark.parametrize(
    ("schema", "fits", "breaks"),
    [
        ('{"multipleOf": 0.01}', "19.99", "19.991"),
        ('{"multipleOf": 0.01}', "12345678901234567890.12", "12345678901234567890.123"),
        ('{"multipleOf": 10}', "1e23", "100000000000000000000001"),
        ('{"maximum": 0.1}', "0.1", "0.10000000000000000000001"),
        ('{"minimum": 0.10000000000000000000001}', "0.10000000000000000000001", "0.1"),
        ('{"maximum": 1e30}', "1" + "0" * 30, "1" + "0" * 29 + "1"),
        ('{"const": 100000000000000000000000}', "1e23", "99999999999999991611392"),
        ('{"enum": [7312345678901234567]}', "7312345678901234567", "7312345678901234568"),
        ('{"type": "integer"}', "12345678901234567890123.0", "1.00000000000000000000001"),
        ('{"uniqueItems": true}', "[0.1, 0.10000000000000000000001]", "[1e23, 100000000000000000000000]"),
    ],
)
def test_a_schema_judges_numbers_as_they_are_written(schema, fits, breaks):
    checker = Checker(read_json(schema))
    assert (checker.violations(read_json(fits)), len(checker.violations(read_json(breaks)))) == ([], 1)
