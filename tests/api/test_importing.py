import json

import pytest
import yaml

from tests.canvases import loan

DOCUMENT = loan() | {"name": "Größe 😀", "tags": ["no", "2026-03-01", "1:30"]}
TEXT = json.dumps(DOCUMENT, indent=2, ensure_ascii=False)
YAML = yaml.safe_dump(DOCUMENT, allow_unicode=True)
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}*a{n}]\n" for n in range(12))

FORMS = {
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "UTF-16 big-endian, unmarked": TEXT.encode("utf-16-be"),
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "other key order": json.dumps(DOCUMENT, sort_keys=True).encode(),
    "YAML": YAML.encode(),
    "YAML without quotes": YAML.replace("'", "").encode(),
    "YAML in UTF-16 with CR": YAML.replace("\n", "\r").encode("utf-16"),
}
REFUSALS = {
    "empty": (b"", "unknown_format", "empty"),
    "a picture": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "unknown_format", "not text"),
    "an archive": (b"PK\x03\x04 cut short", "broken_file", "ZIP"),
    "prose": (b"Just some words.", "unknown_format", "no format"),
    "another tool's": (b'{"nodes": [], "input_schema": {}}', "unknown_format", "no format"),
    "broken JSON": (b'{"nodes": [\n  {"id": }', "broken_file", "line 2, column 10"),
    "broken YAML": (b"nodes:\n  - id: a\n type: b", "broken_file", "line 3, column 2"),
    "Latin-1": ('{\n"name": "Größe"}'.encode("latin-1"), "broken_file", "line 2, column 12"),
    "a repeated key": (b'{"nodes": [], "nodes": []}', "broken_file", "'nodes' twice"),
    "a repeated YAML key": (b"nodes: []\nnodes: []", "broken_file", "'nodes' twice"),
    "NaN": (b'{"nodes": [], "x": NaN}', "broken_file", "not a number"),
    "half a surrogate pair": (b'{"nodes": [], "name": "\\ud800"}', "broken_file", "surrogate"),
    "deep JSON": (b"[" * 100_000, "broken_file", "nested"),
    "deep YAML": (b"a: " + b"[" * 500 + b"]" * 500, "broken_file", "nested"),
    "endless aliases": (ALIASES.encode(), "broken_file", "aliases"),
    "an alias of itself": (b"nodes: &a [*a]", "broken_file", "ircular"),
    "a Python tag": (b"nodes: !!python/name:os.getcwd", "broken_file", "line 1"),
    "a wrong tag": (b"nodes: !!bool maybe", "broken_file", "tag"),
    "a wrong type": (b'{"nodes": [{"id": "a"}]}', "invalid_file", "/nodes/0/type"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_reads_the_same_however_it_was_saved(api, form):
    imported = api.ok("POST", "/imports", FORMS[form])
    assert (imported["format"], imported["losses"], imported["version_info"]["change_type"]) == (
        "edgewise",
        [],
        "import",
    )
    assert imported["canvas"] == api.ok("POST", "/workflows", DOCUMENT)["canvas"]


@pytest.mark.parametrize("case", REFUSALS)
def test_a_bad_file_is_refused_by_its_cause(api, case):
    content, code, cause = REFUSALS[case]
    assert cause in api.refused(422, code, "POST", "/imports", content)["detail"]
    assert api.ok("GET", "/workflows")["items"] == []


def test_a_reply_of_the_api_imports_as_the_same_canvas_in_another_tenant(installation, api):
    original = api.get(api.create(loan()))
    copy = installation.new_tenant().ok("POST", "/imports", original.content)
    assert (copy["workflow_id"], copy["canvas"]) == (original.json()["id"], original.json()["canvas"])


def test_a_file_can_become_a_version_of_a_workflow(api):
    workflow = api.create(loan())
    response = api.post("/imports", params={"workflow_id": workflow.split("/")[2]}, json=loan(0.3))
    assert (response.status_code, response.json()["version"]) == (200, 2)


def test_a_canvas_with_stray_coordinates_is_still_ours(api):
    nodes = [each | {"x": 0, "y": 0} for each in loan()["nodes"]]
    assert api.ok("POST", "/imports", json.dumps({"nodes": nodes}).encode())["format"] == "edgewise"
