"""Bandit for unsafe Python, and detect-secrets for credentials in any text. No finding quotes one."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bandit.core.config import BanditConfig
from bandit.core.manager import BanditManager
from detect_secrets.core.scan import scan_file
from detect_secrets.settings import default_settings

_SEVERITIES = ("high", "medium", "low")
_MOST_ISSUES = 1000
# Every assert and every hash would be a finding. Bandit's rules on passwords quote them.
_BANDIT_LEFT_OUT = ["B101", "B105", "B106", "B107"]
_SECRETS_LEFT_OUT = ("Base64HighEntropyString", "HexHighEntropyString", "IPPublicDetector")
_GUESSES = ("Secret Keyword", "Basic Auth Credentials")


def scan(files: list[Path]) -> dict[str, Any]:
    bandit = BanditManager(BanditConfig(), "file", quiet=True, profile={"exclude": _BANDIT_LEFT_OUT})
    bandit.files_list = [str(file) for file in files if file.suffix in (".py", ".pyw")]
    bandit.run_tests()
    issues = sorted(
        [*map(_from_bandit, bandit.get_issue_list()), *_credentials(files)],
        key=lambda issue: (_SEVERITIES.index(issue["severity"]), issue["file"], issue["line"], issue["rule"]),
    )
    counts = Counter(issue["severity"] for issue in issues)
    metrics = {
        "files_scanned": len(files),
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
