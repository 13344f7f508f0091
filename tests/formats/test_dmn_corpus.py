"""The DMN test kit and real Camunda files, as imported and after an export. `docs/dmn.md` has the method."""

# ruff: noqa: T201 - with -s, it lists what fails

import tarfile
from collections import Counter
from decimal import Decimal
from functools import cache

import pytest

from edgewise_core.values import is_number
from edgewise_core.values.codec import read_json
from edgewise_core.values.numbers import exact
from edgewise_core.values.times import Undefined, parse_temporal
from tests.formats.dmn import Model

pytestmark = pytest.mark.slow

TIMES = {"$date", "$time", "$dateTime", "$duration"}


def time_in(value):
    return next(iter(value.values())) if isinstance(value, dict) and TIMES & value.keys() else None


def as_sent(value):
    if isinstance(value, dict):
        return time_in(value) or {name: as_sent(item) for name, item in value.items()}
    return list(map(as_sent, value)) if isinstance(value, list) else value


def agrees(got, wanted):
    if time := time_in(wanted):
        try:
            return isinstance(got, str) and parse_temporal(got) == parse_temporal(time)
        except Undefined:
            return False
    if isinstance(wanted, dict):
        return (
            isinstance(got, dict)
            and got.keys() == wanted.keys()
            and all(agrees(got[n], wanted[n]) for n in got)
        )
    if isinstance(wanted, list):
        return isinstance(got, list) and len(got) == len(wanted) and all(map(agrees, got, wanted))
    if is_number(wanted) and is_number(got):
        return abs(exact(got) - exact(wanted)) <= max(Decimal("1e-8"), abs(exact(wanted)) / 10**15)
    return got == wanted and type(got) is type(wanted)


def group_of(case):
    if case["level"] == 3:
        return "level 3 nulls" if set(map(str, case["expected"].values())) == {"None"} else "level 3 values"
    return "level 2" if case["level"] else "real files"


@pytest.mark.parametrize("folder", ["tck", "real"])
def test_models_give_the_expected_results_and_keep_them_through_an_export(corpus, folder):
    with tarfile.open(corpus / "dmn" / folder / "models.tar.xz") as archive:
        files = {entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()}

    @cache
    def model(*names):
        return Model(files[names[-1]], *(model(*names[:end]) for end in range(1, len(names))))

    exported = cache(lambda *names: model(*names).again())
    ran, agreed, changed = Counter(), Counter(), []
    for case in map(read_json, (corpus / "dmn" / folder / "cases.jsonl").read_text().splitlines()):
        names = *case["imports"], case["model"]
        asked = as_sent(case["inputs"]), list(case["expected"]), case["service"]
        got = model(*names).run(*asked)
        ran[group_of(case)] += 1
        agreed[group_of(case)] += (is_right := agrees(got, case["expected"]))
        if not is_right:
            errors = [error for step in model(*names).steps.values() for error in getattr(step, "errors", ())]
            print(case["id"], str(got)[:200], "and not", str(case["expected"])[:200], errors[-1:])
        changed += [case["id"]] * (exported(*names).run(*asked) != got)
    print({group: f"{agreed[group]}/{ran[group]}" for group in ran})
    assert ran
    assert all(agreed[group] >= ran[group] * (1 if group == "level 2" else 0.98) for group in ran)
    assert not changed
