"""Promises about versions, on random canvases and random names."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgewise_core.changes.renames import with_nodes_renamed
from edgewise_core.values import canonical
from edgewise_core.values.paths import Path
from tests.canvases import (
    START,
    below,
    calculation,
    canvas,
    chain,
    each_of,
    end,
    fields,
    inside,
    node,
    on,
    state,
    value,
)

pytestmark = pytest.mark.slow

few = settings(max_examples=30)

literals = st.recursive(
    st.sampled_from([None, True, 1, 1.0, "", "~/"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "~/", "0"]), inner, max_size=2)
    ),
    max_leaves=4,
)
# Quotes, dots and braces, and so few letters that one name is often a prefix of another.
names = st.text('ab".{} \\é', min_size=1, max_size=3)


@pytest.fixture(scope="module")
def api(installation):
    return installation.new_tenant()


@st.composite
def canvases(draw):
    ids = draw(st.lists(st.sampled_from("abcde"), min_size=1, unique=True))
    optional = {
        "label": st.sampled_from("xy"),
        "position": st.fixed_dictionaries({"x": st.integers(0, 1), "y": st.just(0)}),
        "inputs": st.dictionaries(st.sampled_from("pq"), literals.map(value)),
    }
    nodes = [node(each, "end", **draw(st.fixed_dictionaries({}, optional=optional))) for each in ids]
    ends = {"source": st.sampled_from(ids), "target": st.sampled_from(ids)}
    edges = st.fixed_dictionaries(
        ends, optional={"outcome": st.just("error"), "relation_label": st.sampled_from("xy")}
    )
    contract = {
        "input": {"default": draw(literals)},
        "outcomes": draw(st.lists(st.sampled_from("ab"), min_size=1)),
    }
    return canvas(nodes, draw(st.lists(edges, max_size=4)), **contract) | {
        "tags": draw(st.lists(st.just("t"), max_size=1))
    }


def parts_of(pointer):
    return tuple(part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:])


def patched(old, changes, at=(), was_at=()):
    """What is removed is named by its old place, and all else by its new one."""

    def directly(kind, place):
        listed = ((parts_of(each["pointer"]), each) for each in changes if each["change"] == kind)
        return {parts[-1]: each for parts, each in listed if parts[:-1] == place}

    for each in changes:
        if each["change"] == "modified" and parts_of(each["pointer"]) == at:
            assert canonical(each["old"]) == canonical(old)
            return each["new"]
    if not isinstance(old, dict | list):
        return old
    added, removed, moved = directly("added", at), directly("removed", was_at), directly("moved", at)
    if isinstance(old, dict):
        kept = {k: patched(v, changes, (*at, k), (*was_at, k)) for k, v in old.items() if k not in removed}
        return kept | {key: each["new"] for key, each in added.items()}
    origins = {now: parts_of(each.get("old_pointer", each["pointer"]))[-1] for now, each in moved.items()}
    staying = (was for was in map(str, range(len(old))) if was not in removed and was not in origins.values())
    items = []
    for now in map(str, range(len(old) + len(added) - len(removed))):
        was = None if now in added else origins.get(now) or next(staying)
        items.append(
            patched(old[int(was)], changes, (*at, now), (*was_at, was)) if was else added[now]["new"]
        )
    return items


def apply(diff, document):
    node_ids, edge_ids = (
        {each["old_id"]: each["id"] for each in diff[k]["renamed"]} for k in ("nodes", "edges")
    )
    document = patched(with_nodes_renamed(document, node_ids), diff["details"])
    document["contract"] = patched(document["contract"], diff["contract"])
    document["edges"] = [edge | {"id": edge_ids.get(edge["id"], edge["id"])} for edge in document["edges"]]
    for kind, minor in (("nodes", diff["moved"]), ("edges", diff["reworded"])):
        parts = {part["id"]: part for part in document[kind] + diff[kind]["added"]}
        for part in diff[kind]["removed"]:
            del parts[part["id"]]
        for part in diff[kind]["modified"] + minor:
            parts[part["id"]] = patched(parts[part["id"]], part["changes"])
        document[kind] = [parts[key] for key in diff[kind]["order"] or parts]
    return document


def content(document):
    bare = {
        kind: [{k: v for k, v in part.items() if k != "derived"} for part in document[kind]]
        for kind in ("nodes", "edges")
    }
    return canonical(document | bare)


@few
@given(canvases(), canvases())
def test_applying_a_diff_gives_the_other_version(api, first, second):
    workflow = api.create(first)
    versions = [api.ok("GET", workflow), api.ok("PUT", workflow, second)]
    for old, new in (versions, versions[::-1]):
        diff = api.ok(
            "GET", f"{workflow}/diff", params={"from_version": old["version"], "to_version": new["version"]}
        )
        assert content(apply(diff, old["canvas"])) == content(new["canvas"])


@few
@given(st.lists(canvases(), min_size=2, max_size=3), st.data())
def test_restoring_gives_that_very_canvas_and_deletes_nothing(api, documents, data):
    workflow = api.create({})
    kept = {
        saved["version"]: saved["canvas"] for saved in (api.ok("PUT", workflow, each) for each in documents)
    }
    chosen = data.draw(st.sampled_from(sorted(kept)))
    restored = api.ok("POST", f"{workflow}/restore", {"version": chosen})
    kept[restored["version"]] = kept[chosen]
    for version, expected in kept.items():
        assert canonical(api.ok("GET", f"{workflow}?at_version={version}")["canvas"]) == canonical(expected)


@settings(max_examples=8)
@given(st.lists(st.sampled_from(["put", "edit", "import"]), min_size=20, max_size=20))
def test_of_any_mix_of_writes_from_one_base_exactly_one_succeeds(api, ways):
    workflow = api.create(canvas([START]))

    def write(number):
        name = {"name": str(number)}
        method, route, body = {
            "put": ("PUT", "", name),
            "edit": ("POST", "/edits", {"operations": [{"op": "set_details", **name}]}),
            "import": ("POST", "/import", {"canvas": name}),
        }[ways[number]]
        return api.request(method, workflow + route, json=body | {"base_version": 1}).status_code

    with ThreadPoolExecutor(20) as pool:
        statuses = list(pool.map(write, range(20)))
    assert Counter(statuses) == {200: 1, 409: 19}
    assert api.ok("GET", workflow)["canvas"]["name"] == str(statuses.index(200))


def using(x, y, log, one, two, each, yes):
    """Every kind of reference to inputs, state, nodes and a branch. Its result depends on the order."""

    def read(*parts):
        return {"path": str(Path.of(*parts))}

    logged = read("state", log)["path"]
    test = below("<test>", read("nodes", one, "result")["path"], 3)
    test["config"]["branches"][0]["outcome"] = yes
    text = {"template": "{{{{ {path} }}}}, {{{{ {0} | python }}}}".format(logged, **read("input", y))}
    decoy = value(read("input", x))
    nodes = [
        START | {"id": "<start>"},
        calculation(one, "subtract", read("input", x), read("input", y))
        | {"writes": {logged: read("nodes", one, "result")}},
        calculation(two, "negate", {"first": [read("input", y)]})
        | {"writes": {logged: read("nodes", two, "result")}},
        each_of(each, {"array": [read("input", x)]}, collect=read("context", "rounds", each, "item")),
        *inside(each, node("<child>", writes={logged: read("context", "item")})),
        test,
        end(
            "<small>",
            text=text,
            decoy=decoy,
            got={"object": {"value": read("nodes", each, "results"), "path": read("input", x)}},
        ),
        end("<large>"),
    ]
    edges = [edge for middle in (one, two, each) for edge in chain("<start>", middle, "<test>")]
    edges += [{"source": "<test>", "outcome": yes, "target": "<small>"}, *on("<test>", no="<large>")]
    contract = {"input": fields(**{x: "number", y: "number"}), "state": state(**{log: {"reducer": "append"}})}
    return canvas(nodes, edges, **contract, output_bindings={"log": read("state", log)})


@few
@given(st.lists(names, min_size=14, max_size=14, unique=True), st.sets(st.integers(0, 6), min_size=1))
def test_a_rename_reaches_every_reference_and_changes_no_result(api, drawn, chosen):
    old = drawn[:7]
    new = [drawn[7 + index] if index in chosen else name for index, name in enumerate(old)]
    renames = [
        *(
            {"op": "rename_variable", "scope": scope, "name": old[i], "new_name": new[i]}
            for i, scope in enumerate(("input", "input", "state"))
        ),
        *({"op": "rename_node", "id": old[i], "new_id": new[i]} for i in (3, 4, 5)),
        {"op": "rename_outcome", "node_id": "<test>", "outcome": old[6], "new_outcome": new[6]},
    ]
    workflow = api.create(using(*old))
    edited = api.ok("POST", f"{workflow}/edits", {"operations": [renames[index] for index in chosen]})
    assert (edited["version"], edited["diagnostics"]) == (2, [])
    for numbers in ((5, 4), (9, 1)):
        before = api.run(workflow, dict(zip(old, numbers, strict=False)), version=1)
        after = api.run(workflow, dict(zip(new, numbers, strict=False)))
        assert (after["status"], after["output"]) == ("succeeded", before["output"])
