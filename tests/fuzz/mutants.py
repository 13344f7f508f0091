"""Damages a document that works. Unlike one made from nothing, it gets past the first checks."""

from copy import deepcopy

from hypothesis import strategies as st

_ODD_VALUES = [
    *(None, True, 0, -1, 1.5, 2**31, 2**63, 10**30, 1e308),
    *(
        "",
        " ",
        "\0",
        "é😀\u2028",
        "x" * 300,
        "{{",
        "{{#a.b#}}",
        "{% for",
        "${",
        "(",
        "../..",
        "%",
        "\\",
        "-1",
    ),
    *([], {}, [None], [[]], [{}], [""], {"": None}, {"$ref": "#"}, {"path": "input"}, {"value": None}),
]


def _places(value):
    """Every container in the value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


def mutated(document, random):
    mutant = deepcopy(document)
    for _ in range(random.choice([1, 1, 2, 4])):
        if not (places := list(_places(mutant))):
            break
        (holder, key), (other, other_key) = random.choice(places), random.choice(places)
        match random.choice(["odd", "odd", "borrow", "drop", "repeat", "garble", "garble"]):
            case "odd":
                holder[key] = deepcopy(random.choice(_ODD_VALUES))
            case "borrow":
                holder[key] = deepcopy(other[other_key])
            case "garble" if isinstance(text := holder[key], str):
                at = random.randint(0, len(text))
                holder[key] = (
                    text[:at] + random.choice([*'.[]{}#$"\\ ²0', ""]) + text[at + random.randint(0, 2) :]
                )
            case "drop":
                del holder[key]
            case "repeat" if isinstance(holder, list):
                holder.append(deepcopy(holder[key]))
            case "repeat":
                holder[random.choice(["", "\0", "a.b", str(other_key)])] = deepcopy(holder[key])
    return mutant


def mutants(*documents):
    # Hypothesis's own choices favour the start of a long list, so it only picks the seed.
    return st.builds(mutated, st.sampled_from(documents), st.randoms(use_true_random=True))


def damaged(content):
    """The bytes, with a few stretches overwritten, dropped or repeated."""

    def damage(random):
        result = bytearray(content)
        for _ in range(random.choice([1, 1, 3])):
            start = random.randrange(len(result))
            stretch = slice(start, start + random.choice([1, 1, 4, 40]))
            sign = bytes([random.choice(b"\0\xff\n\t\"'&*!|>{[:-?%\\")])
            result[stretch] = random.choice(
                [b"", sign, random.randbytes(len(result[stretch])), result[stretch] * 2]
            )
        return bytes(result)

    return st.builds(damage, st.randoms(use_true_random=True))
