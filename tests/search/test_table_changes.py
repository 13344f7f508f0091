def test_a_change_to_a_table_gives_the_cells_as_they_were_and_are(api):
    for limit, word in ((700, "old-word"), (720, "new-word")):
        sheet = f"Id,Score,Password\n1,under {limit},{word}\n0,{limit}+,none\n"
        api.ok("POST", "/imports?workflow_id=rates", sheet.encode())
    results = api.ok("POST", "/query", {"query": "What changed in version 2 of rates?"})["results"]
    [table] = [each for each in results if each["kind"] == "node"]
    cells = {(each["rule_id"], each["column"]): each for each in table["change"]["fields"]}
    assert (cells["1", "Score"]["old"], cells["1", "Score"]["new"]) == ("< 700", "< 720")
    assert "-word" not in str(cells["1", "Password"])
