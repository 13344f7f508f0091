"""Checks that a call of a webhook comes from the sender who shares its secret."""

import hmac
import time
from base64 import b64decode, b64encode
from collections.abc import Mapping

from edgewise.models.triggers import Signature
from edgewise_platform.refusals import Conflict, Unauthenticated

_TOLERANCE_SECONDS = 300


def standard_header(headers: Mapping[str, str], name: str) -> str:
    return headers.get(f"webhook-{name}") or headers.get(f"svix-{name}", "")


def verify(signature: Signature, secret: str, headers: Mapping[str, str], bodies: set[bytes]) -> None:
    """Senders differ in whether they sign before or after they pack, so `bodies` has both."""
    if signature.header:
        digests = [hmac.digest(secret.encode(), body, "sha256") for body in bodies]
        right = [
            form for each in digests for form in (each.hex(), each.hex().upper(), b64encode(each).decode())
        ]
        offered = [headers.get(signature.header, "").removeprefix("sha256=")]
    else:
        delivery, sent_at = standard_header(headers, "id"), standard_header(headers, "timestamp")
        if not (delivery and sent_at.isdecimal()):
            raise _refusal("The headers webhook-id and webhook-timestamp are needed.")
        if abs(time.time() - int(sent_at[:20])) > _TOLERANCE_SECONDS:
            raise _refusal("The webhook-timestamp is over five minutes from now.")
        start, key = f"{delivery}.{sent_at}.".encode("latin-1"), _standard_key(secret)
        right = [f"v1,{b64encode(hmac.digest(key, start + body, 'sha256')).decode()}" for body in bodies]
        offered = standard_header(headers, "signature").split()
    if not any(hmac.compare_digest(one.encode(), other.encode()) for one in offered for other in right):
        raise _refusal(f"The header {signature.header or 'webhook-signature'} is missing or does not match.")


def _standard_key(secret: str) -> bytes:
    try:
        if key := b64decode(secret.removeprefix("whsec_") + "==", validate=False):
            return key
    except ValueError:
        pass
    raise unusable_secret()


def unusable_secret() -> Conflict:
    return Conflict(
        "secret_unusable", "The secret of this webhook is missing, or is not of its scheme's form."
    )


def _refusal(detail: str) -> Unauthenticated:
    return Unauthenticated("invalid_signature", detail)
