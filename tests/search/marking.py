"""Asks sets of questions and marks the replies.

    python -m tests.search.marking SET... [--corpus FOLDER]

A set is a text file. A line such as `[shop]` names a library, and each line below it is `question => answer`.

A module beside this one builds the library of its name, as `clinic.py` does. An answer about it is one of
these. Where several would do, ` | ` stands between them.

    checkout fraud.bureau band>freight    exactly these workflows, nodes or fields, and edges (by their ends)
    in checkout fraud                     results of any kind, in exactly these workflows
    = gpt-4o claude-haiku                 the values of the tally
    # 3                                   the number of results, or the figure of the only one
    says Maria, 30                        the answer in words has each of these
    -                                     nothing
    ?                                     there is no answer, so there must be a warning or no result

`dify` is imported from that folder of the corpus, and `n8n` and `n8n:1` to `n8n:3` are each a quarter of
theirs. An answer is then a Python expression that says whether a file `f` belongs to it, or
`top 3 EXPRESSION`. See `benchmarks/library_questions.py`.

Histories are counted back from today, so answers about "this week" are those of a Thursday.
"""

import argparse
import json
import tempfile
from collections import Counter
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks import library_questions
from tests.installation import Installation

FILES = {"n8n": library_questions.File, "dify": library_questions.DifyFile}
_DATED = {
    "authoring.workflows": ("created_at", "updated_at"),
    "authoring.versions": ("created_at",),
    "authoring.publications": ("published_at",),
    "executor.runs": ("started_at", "finished_at"),
    "graphrag.facts": ("valid_from", "valid_until"),
}


def let_days_pass(installation, api, tenant_id, days):
    api.await_index()
    for table, columns in _DATED.items():
        earlier = ", ".join(f"{name} = {name} - interval '{days} days'" for name in columns)
        installation.sql(f"UPDATE {table} SET {earlier} WHERE tenant_id = $1", tenant_id)


def _paths(corpus, name):
    kind, _, quarter = name.partition(":")
    return (
        sorted((corpus / kind).iterdir())[int(quarter or 0) :: 4 if kind == "n8n" else 1]
        if kind in FILES
        else []
    )


def build(installation, name, corpus=None):
    """Returns the admin of a new tenant that has this library."""
    made = installation.admin.ok("POST", "/tenants", {"name": name})
    api = installation.client(made["api_key"])
    if paths := _paths(corpus, name):
        for number, file in enumerate(paths):
            api.post("/imports", content=file.read_bytes(), params={"workflow_id": f"w{number}"})
    else:
        module = import_module(f"tests.search.{name}")
        users = (installation.new_user(api, each, "admin") for each in module.PEOPLE)
        module.build(api, *users, partial(let_days_pass, installation, api, made["customer_id"]))
    api.await_index()
    return api


def questions_in(file):
    library = None
    for line in filter(None, map(str.strip, file.read_text(encoding="utf-8").splitlines())):
        if line.startswith("["):
            library = line.strip("[]")
        elif not line.startswith("#"):
            question, _, answer = line.rpartition(" => ")
            yield library, question, answer


def named(result):
    if result["kind"] == "edge":
        return f"{result['source_node_id']}>{result['target_node_id']}"
    return result["id"] if result["kind"] == "workflow" else f"{result['workflow_id']}.{result['id']}"


def fits(reply, answer):
    results, (sign, _, rest) = reply["results"], answer.partition(" ")
    match sign:
        case "in":
            return {each["workflow_id"] for each in results} == set(rest.split())
        case "=":
            return {each["value"] for each in reply["tally"]} == set(rest.split())
        case "#":
            figure = results[0]["figure"] if len(results) == 1 else None
            return float(rest) == (reply["total_count"] if figure is None else figure)
        case "says":
            return all(each in reply["answer"]["text"] for each in rest.split(", "))
        case "-" | "?":
            return not results or (sign == "?" and bool(reply["warnings"]))
    return set(map(named, results)) == set(answer.split())


def _is_close(reply, rule, files):
    """An F1 of 0.8."""
    _, count, figure = rule.split(" ", 2) if rule.startswith("top ") else (None, None, rule)
    judge = eval(f"lambda f: {figure}", vars(library_questions))
    expected = library_questions.expected((int(count), judge) if count else judge, files)
    found = {each["workflow_id"] for each in reply["results"]}
    reply["missed"] = f"{len(found)} found, {len(expected)} expected, {len(found & expected)} shared"
    return 2 * len(found & expected) >= 0.8 * (len(found) + len(expected))


def mark(api, question, answer, files=None):
    """The verdict and the reply. One with a warning is right only where there is no answer."""
    body = {"query": question, "top_k": 200, "answer": True, "search_type": "workflows" if files else "all"}
    reply = api.ok("POST", "/query", body)
    if files and answer != "?":
        is_right = _is_close(reply, answer, files)
    else:
        is_right = any(fits(reply, each) for each in answer.split(" | "))
    doubts = [
        each
        for each in reply["warnings"]
        if each["code"] not in ("undecided", "would_fail") or not reply["results"]
    ]
    if is_right and (answer == "?" or not (doubts and (reply["results"] or reply["unread"]))):
        return "right", reply
    return "said so" if doubts else "WRONG", reply


def _files(corpus, name, api):
    paths, read = _paths(corpus, name), FILES.get(name.partition(":")[0])
    imported = {each["workflow_id"] for each in api.ok("GET", "/workflows?limit=200")["items"]}
    return {f"w{number}": read(each) for number, each in enumerate(paths) if f"w{number}" in imported}


def main(sets, corpus, folder, *, shows_all):
    kept = folder / "keys.json"
    keys = json.loads(kept.read_text()) if kept.exists() else {}
    installation = Installation(folder, **({"api_key": keys["admin"]} if keys else {}))
    keys["admin"] = installation.key = keys.get("admin", installation.key)
    with installation:
        libraries = {}
        for file in sets:
            verdicts = Counter()
            for name, question, answer in questions_in(file):
                if name not in libraries:
                    keys[name] = keys.get(name) or build(installation, name, corpus).key
                    kept.write_text(json.dumps(keys))
                    (api := installation.client(keys[name])).await_index()
                    libraries[name] = api, _files(corpus, name, api)
                verdict, reply = mark(libraries[name][0], question, answer, libraries[name][1])
                verdicts[verdict] += 1
                if verdict != "right" or shows_all:
                    found = reply.get("missed") or " ".join(map(named, reply["results"][:8]))
                    said = " ".join([reply["reading"], *(each["message"] for each in reply["warnings"])])
                    print(f"{verdict}: {question} => {answer}\n    {said}\n    {found}")
            print(f"{file.name}: {dict(verdicts)} of {verdicts.total()}\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--corpus", type=Path, help="a folder with n8n/ and dify/")
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps the libraries for the next run that day"
    )
    parser.add_argument("--all", action="store_true", help="show the right answers too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (place := options.keep or Path(scratch)).mkdir(exist_ok=True)
        main(options.sets, options.corpus, place.resolve(), shows_all=options.all)
