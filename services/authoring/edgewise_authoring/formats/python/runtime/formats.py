"""The formats of JSON Schema, as the engine's library judges them. A test compares the two."""

import calendar
import ipaddress
import re

from edgewise_core.values import NodeFailure

_CLOCK = (
    r"([01][0-9]|2[0-3]):([0-5][0-9]):([0-5][0-9]|60)(?:\.[0-9]+)?"
    r"(?:[Zz]|([+-])([01][0-9]|2[0-3]):([0-5][0-9]))"
)
_LENGTH_OF_TIME = (
    r"P(?:#W|(?=.)(?:#Y(?:#M(?:#D)?)?|#M(?:#D)?|#D)?(?:T(?:#H(?:#M(?:#S)?)?|#M(?:#S)?|#S))?)"
).replace("#", "[0-9]+")
_URI = (
    r"[A-Za-z][A-Za-z0-9+.-]*+:"
    r"(?://(?:(?:<>|:)*+@)?(?:\[(?:[vV][0-9A-Fa-f]+\.[\w.~!$&'()*+,;=:-]+|([0-9A-Fa-f:.]+))\]|(?:<>)*+)"
    r"(?::[0-9]*+)?(?:/(?:<>|[:@/])*+)?|(?!//)(?:<>|[:@/])*+)"
    r"(?:\?(?:<>|[:@/?])*+)?(?:#(?:<>|[:@/?])*+)?"
).replace("<>", r"[\w.~!$&'()*+,;=-]|%[0-9A-Fa-f]{2}")
_MAILBOX = r"""[\w!#$%&'*+/=?^`{|}~-]++(?:\.[\w!#$%&'*+/=?^`{|}~-]++)*+|"(?:[ \t!#-\[\]-~]|\\[!-~])++\""""
_HOST_LABEL = r"(?!..--)[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"


def has_date_format(text: str) -> bool:
    if not (found := re.fullmatch(r"([0-9]{4})-(0[1-9]|1[0-2])-([0-9]{2})", text)):
        return False
    year, month, day = map(int, found.groups())
    return 1 <= day <= calendar.monthrange(2000 + year % 400, month)[1]


def has_time_format(text: str) -> bool:
    """A leap second comes only at the end of a day in UTC."""
    if not (found := re.fullmatch(_CLOCK, text)):
        return False
    hours, minutes, seconds, sign, offset_hours, offset_minutes = found.groups()
    offset = int(f"{sign}1") * (60 * int(offset_hours) + int(offset_minutes)) if sign else 0
    return seconds != "60" or (60 * int(hours) + int(minutes) - offset + 1) % (24 * 60) == 0


def has_date_time_format(text: str) -> bool:
    return has_date_format(text[:10]) and text[10:11] in ("T", "t") and has_time_format(text[11:])


def has_duration_format(text: str) -> bool:
    return re.fullmatch(_LENGTH_OF_TIME, text) is not None


def has_uuid_format(text: str) -> bool:
    return re.fullmatch(r"[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}", text) is not None


def _is_address(kind: type, text: str) -> bool:
    try:
        kind(text)
    except ValueError:
        return False
    return "%" not in text


def has_ipv4_format(text: str) -> bool:
    return _is_address(ipaddress.IPv4Address, text)


def has_ipv6_format(text: str) -> bool:
    return _is_address(ipaddress.IPv6Address, text)


def has_uri_format(text: str) -> bool:
    found = re.fullmatch(_URI, text, re.ASCII)
    return found is not None and (not found[1] or has_ipv6_format(found[1]))


def has_email_format(text: str) -> bool:
    name, is_named, address = text.rpartition(" <")
    if is_named and not address.rstrip().endswith(">"):
        return False
    mailbox, _, host = (address.strip()[:-1] if is_named else text).rpartition("@")
    if len(mailbox) > 64 or len(host) > 253 or not re.fullmatch(_MAILBOX, mailbox, re.ASCII):  # noqa: PLR2004
        return False
    if found := re.fullmatch(r"\[(IPv6:)?(.*)\]", host):
        return has_ipv6_format(found[2]) if found[1] else has_ipv4_format(found[2])
    if '"' in name or re.search(r"(?i)(?:^|\.)xn--", host):
        raise NodeFailure("cannot_check", f"Only Edgewise can check the address {text!r:.100}.")
    return all(re.fullmatch(_HOST_LABEL, label) for label in host.split("."))
