"""Reports in the XML that CI servers read."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Suite(NamedTuple):
    name: str
    file: Path | None
    tests: Sequence[tuple[str, str | None]]
    """The name of each, and why it fails."""

    @property
    def has_passed(self) -> bool:
        return not any(failure for _, failure in self.tests)


def as_junit(suites: Sequence[Suite]) -> bytes:
    def counts(*counted: Suite) -> dict[str, str]:
        failures = [failure for suite in counted for _, failure in suite.tests]
        return {"tests": str(len(failures)), "failures": str(sum(map(bool, failures))), "errors": "0"}

    root = Element("testsuites", counts(*suites), name="edgewise check")
    for suite in suites:
        place = {"file": str(suite.file)} if suite.file else {}
        parent = SubElement(root, "testsuite", counts(suite) | place, name=suite.name)
        for name, failure in suite.tests:
            case = SubElement(parent, "testcase", place, classname=suite.name, name=name)
            if failure:
                SubElement(case, "failure", message=failure.partition("\n")[0]).text = failure
    indent(root)
    text = _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()
