"""The number of a list's item, in a form that is named as Word names it."""

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_LAST_IN_LETTERS = 4000


def written(number: int, form: str) -> str:
    if not (form.endswith(("Letter", "Roman")) and 0 < number < _LAST_IN_LETTERS):
        return "" if form == "none" else str(number).zfill(2 if form == "decimalZero" else 1)
    text = ""
    if form.endswith("Letter"):
        rounds, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) * (rounds + 1)
    else:
        for sign, size in _ROMAN.items():
            times, number = divmod(number, size)
            text += sign * times
    return text.upper() if form.startswith("upper") else text
