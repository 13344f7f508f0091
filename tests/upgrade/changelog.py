"""Which breaks the changelog announces, with an upgrade step."""

import re


def unannounced(breaks, changelog, release):
    since = changelog.partition(f"\n## {release}\n")[0]
    entries = (line.partition("**Upgrade:**")[0] for line in since.splitlines() if "**Upgrade:**" in line)
    named = {_last_name(code) for entry in entries for code in re.findall(r"`([^`]+)`", entry)}
    return [each for each in breaks if _subject(each) not in named]


def _subject(found):
    place, _, what = found.rpartition(": ")
    field = re.match(r"(\w+) (is now required|may now be missing)", what)
    return field[1] if field else _last_name(place)


def _last_name(words):
    return re.split(r"[ .]", words)[-1]
