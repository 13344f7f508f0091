"""Bandit for unsafe Python, and detect-secrets for credentials in any text. No finding quotes one."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bandit.core.config import BanditConfig
from bandit.core.manager import BanditManager
from detect_secrets.core.scan import scan_file
from detect_secrets.filters.heuristic import is_lock_file, is_non_text_file
from detect_secrets.settings import default_settings

_SEVERITIES = ("high", "medium", "low")
_MOST_ISSUES = 1000
_CHARACTERS_PER_NUL = 500  # with more NULs than that, a file is binary
# Every assert and every hash would be a finding. Bandit's rules on passwords quote them.
_BANDIT_LEFT_OUT = ["B101", "B105", "B106", "B107"]
_SECRETS_LEFT_OUT = ("Base64HighEntropyString", "HexHighEntropyString", "IPPublicDetector")
_GUESSES = ("Secret Keyword", "Basic Auth Credentials")


def scan(files: list[Path], too_large: list[Path]) -> dict[str, Any]:
    bandit = BanditManager(BanditConfig(), "file", quiet=True, profile={"exclude": _BANDIT_LEFT_OUT})
    bandit.files_list = [str(file) for file in files if file.suffix in (".py", ".pyw")]
    bandit.run_tests()
    texts = [file for file in files if _prepare(file)]
    unread = [
        *(_not_scanned(str(file), "It is too large") for file in too_large if _may_be_text(file)),
        *(_not_scanned(file, "It cannot be read as Python") for file, _ in bandit.skipped),
    ]
    issues = sorted(
        [*map(_from_bandit, bandit.get_issue_list()), *_credentials(texts), *unread],
        key=lambda issue: (_SEVERITIES.index(issue["severity"]), issue["file"], issue["line"], issue["rule"]),
    )
    counts = Counter(issue["severity"] for issue in issues)
    metrics = {
        "files_scanned": len(texts),
        "files_skipped": len(files) - len(texts),
        "python_files": len(bandit.files_list),
        "python_files_unreadable": len(bandit.skipped),
        "issues": len(issues),
        **{severity: counts[severity] for severity in _SEVERITIES},
    }
    return {
        "issues": issues[:_MOST_ISSUES],
        "metrics": metrics,
        "severity": issues[0]["severity"] if issues else "none",
    }


def _may_be_text(file: Path) -> bool:
    return not (is_non_text_file(str(file)) or is_lock_file(str(file)))


def _not_scanned(file: str, why: str) -> dict[str, Any]:
    """An issue of its own, so that a severity of `none` means that all was read."""
    message = f"{why}, so it was not checked."
    return {
        "severity": "low",
        "file": file,
        "line": 1,
        "message": message,
        "scanner": "edgewise",
        "rule": "not_scanned",
    }


def _prepare(file: Path) -> bool:
    """Whether detect-secrets can scan it. It silently passes over all but UTF-8, so the file becomes that.

    Credentials are ASCII, so it does no harm to lose the other letters of an unknown encoding.
    """
    if not _may_be_text(file):
        return False
    content = file.read_bytes()
    text = content.decode(json.detect_encoding(content), errors="replace")
    if text.count("\0") * _CHARACTERS_PER_NUL > len(text):
        return False
    if (recoded := text.encode()) != content:
        file.write_bytes(recoded)
    return True


def _from_bandit(issue: Any) -> dict[str, Any]:  # noqa: ANN401 - Bandit has no types
    severity = issue.severity.lower()
    return {
        "severity": severity if severity in _SEVERITIES else "low",
        "file": issue.fname,
        "line": issue.lineno,
        "message": issue.text[:300],
        "scanner": "bandit",
        "rule": issue.test_id,
    }


def _credentials(files: list[Path]) -> Iterator[dict[str, Any]]:
    with default_settings() as settings:
        settings.disable_plugins(*_SECRETS_LEFT_OUT)
        # It would try each credential against its service.
        settings.disable_filters("detect_secrets.filters.common.is_ignored_due_to_verification_policies")
        # It would pass over every path with "swagger" in it.
        settings.disable_filters("detect_secrets.filters.heuristic.is_swagger_file")
        for file in files:
            for line, kind in sorted({(found.line_number, found.type) for found in scan_file(str(file))}):
                yield {
                    "severity": "medium" if kind in _GUESSES else "high",
                    "file": str(file),
                    "line": line,
                    "message": f"A credential seems to be written here: {kind}.",
                    "scanner": "detect-secrets",
                    "rule": kind,
                }
