"""Size and cyclomatic complexity, as lizard counts them."""

from collections import Counter
from pathlib import Path
from typing import Any

import lizard

_COMPLEX = 10
"""McCabe's own limit for a function."""
_LONG_LINES = 60
_GRADES = ((95, "A"), (85, "B"), (70, "C"), (50, "D"), (0, "F"))
_MOST_HOTSPOTS = 10


def measure(files: list[Path]) -> dict[str, Any]:
    code_lines: Counter[str] = Counter()
    functions: list[dict[str, Any]] = []
    source_files = lines = 0
    for file in files:
        if not (reader := lizard.get_reader_for(str(file))):
            continue
        text = file.read_text("utf-8-sig", errors="replace")
        found = lizard.analyze_file.analyze_source_code(str(file), text)
        source_files += 1
        lines += len(text.splitlines())
        code_lines[reader.language_names[0]] += found.nloc
        functions += (
            {
                "file": str(file),
                "line": each.start_line,
                "name": each.name[:200],
                "complexity": each.cyclomatic_complexity,
                "code_lines": each.nloc,
            }
            for each in found.function_list
        )
    metrics = {
        "files": len(files),
        "source_files": source_files,
        "lines": lines,
        "code_lines": code_lines.total(),
        "functions": len(functions),
        "languages": dict(code_lines.most_common()),
    }
    return {"quality": _quality(functions), "metrics": metrics}


def _quality(functions: list[dict[str, Any]]) -> dict[str, Any]:
    """The score is the percentage of functions' lines that are in neither a complex nor a long one."""
    complexities = [each["complexity"] for each in functions]
    hard = [each for each in functions if each["complexity"] > _COMPLEX or each["code_lines"] > _LONG_LINES]
    total = sum(each["code_lines"] for each in functions)
    score = round(100 * (1 - sum(each["code_lines"] for each in hard) / total)) if total else None
    return {
        "score": score,
        "grade": None if score is None else next(grade for least, grade in _GRADES if score >= least),
        "average_complexity": round(sum(complexities) / len(complexities), 2) if functions else None,
        "max_complexity": max(complexities, default=None),
        "complex_functions": sum(complexity > _COMPLEX for complexity in complexities),
        "long_functions": sum(each["code_lines"] > _LONG_LINES for each in functions),
        "hotspots": sorted(hard, key=lambda each: -each["complexity"])[:_MOST_HOTSPOTS],
    }
