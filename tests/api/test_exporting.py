from tests.canvases import ANALYZE, START, canvas, chain, clone, each_of, end, inside, loan, node, value


def test_json_imports_elsewhere_as_the_same_canvas(installation, api):
    workflow = api.create(canvas([clone(), ANALYZE]))
    copy = installation.new_tenant().ok("POST", "/imports", api.get(f"{workflow}/export").content)
    assert (copy["canvas"], copy["losses"]) == (api.ok("GET", workflow)["canvas"], [])


def test_mermaid_has_shapes_outcomes_and_containers(api):
    document = loan()
    document["nodes"] += [each_of("each", value([])), *inside("each", node("child"))]
    assert api.ok("GET", f"{api.create(document)}/export?format=mermaid").splitlines() == [
        "flowchart TD",
        '  n0(["start"])',
        '  n1["Debt ratio"]',
        '  n2{"low"}',
        '  n3(["approve"])',
        '  n4(["decline"])',
        '  subgraph n5 ["each"]',
        '    n6["child"]',
        "  end",
        "  n0 --> n1",
        "  n1 --> n2",
        '  n2 -->|"yes"| n3',
        '  n2 -->|"no"| n4',
    ]


def test_a_label_stays_text_in_mermaid(api):
    workflow = api.create(canvas([node("end", label='"]\nclick n0 `<b>` #1; é')]))
    drawn = api.ok("GET", f"{workflow}/export?format=mermaid")
    assert drawn == 'flowchart TD\n  n0["#34;#93; click n0 #96;#60;b#62;#96; #35;1#59; é"]\n'


def test_a_diff_is_drawn_with_what_was_added_and_removed(api):
    workflow = api.create(canvas([START, node("old")]))
    api.ok("PUT", workflow, canvas([START | {"label": "Go"}, end("new")], chain("start", "new")))
    lines = api.ok("GET", f"{workflow}/diff?format=mermaid").splitlines()
    assert lines[3:6] == ['  n2["old"]', "  n0 --> n1", "  n0 -.-> n2"]
    assert [line for line in lines if line.startswith("  class ")] == [
        "  class n1 added",
        "  class n2 removed",
        "  class n0 modified",
    ]
