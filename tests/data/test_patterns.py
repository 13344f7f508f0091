import re

import pytest
import re2

from edgewise_authoring.formats.clouisle.patterns import as_re2

TEXT = "name: Müller_2\u00a0贷款\u3000٣٤ 12½\v\x85e\u0301‿€—] \\w-a.b\n😀 end"


@pytest.mark.parametrize(
    "pattern",
    [
        *(form.format(f"\\{letter}") for letter in "wWdDsS" for form in ("{}+", "[{}-]+", "[^{}]+")),
        *(r"name: (\w+)", r"[^\W\d_]+", r"[\s\S]+", r"\\w", r"[]\d]+", r"\[?\d", r"\w+\Z"),
        *(r"[\u4e00-\u9fff]+", r"\U0001f600", r"M\w{,2}"),
    ],
)
def test_an_imported_pattern_finds_what_python_finds(pattern):
    assert re2.findall(as_re2(pattern), TEXT) == re.findall(pattern, TEXT) != []
