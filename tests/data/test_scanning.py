from pathlib import Path

import pytest

from tests.data.repository import KEY


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # Bandit causes one as it loads
def test_credentials_are_found_in_any_encoding_and_what_is_skipped_is_counted(tmp_path, monkeypatch):
    from edgewise_executor.effects.repositories.scanning import scan  # noqa: PLC0415

    monkeypatch.chdir(tmp_path)
    text = f"# Müller\nvalue = '{KEY}'\n"
    texts = {f"{encoding}.txt": text.encode(encoding) for encoding in ("latin-1", "utf-16", "utf-16-be")}
    texts["swagger_config.py"] = text.encode()
    files = texts | {"program": bytes(range(1, 256)) + bytes(9), "yarn.lock": b"a"}
    for name, content in files.items():
        Path(name).write_bytes(content)
    found = scan(list(map(Path, files)), [])
    assert {(issue["file"], issue["line"]) for issue in found["issues"]} == {(name, 2) for name in texts}
    assert (found["metrics"]["files_scanned"], found["metrics"]["files_skipped"]) == (4, 2)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_what_could_not_be_read_is_an_issue(tmp_path):
    from edgewise_executor.effects.repositories.scanning import scan  # noqa: PLC0415

    (broken := tmp_path / "broken.py").write_text("def (")
    found = scan([broken], [tmp_path / "dump.sql", tmp_path / "logo.png"])
    assert [(Path(each["file"]).name, each["rule"]) for each in found["issues"]] == [
        ("broken.py", "not_scanned"),
        ("dump.sql", "not_scanned"),
    ]
    assert found["severity"] == "low"
