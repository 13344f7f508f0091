"""Signatures as the Standard Webhooks specification has them, with one secret for each tenant."""

import hmac
import secrets
import time
from base64 import b64decode, b64encode
from uuid import UUID

from sqlalchemy.dialects.postgresql import insert

from edgewise_executor.store.callbacks import CallbackRow, SigningKeyRow
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Session

_PREFIX = "whsec_"


async def signing_secret(session: Session, cipher: Cipher, tenant_id: UUID) -> str:
    """Made when it is first asked for."""
    while (kept := await session.get(SigningKeyRow, tenant_id)) is None:
        sealed = cipher.seal(_PREFIX + b64encode(secrets.token_bytes(32)).decode())
        await session.exec(
            insert(SigningKeyRow).values(tenant_id=tenant_id, sealed=sealed).on_conflict_do_nothing()
        )
    return cipher.open(kept.sealed)


def signed_headers(callback: CallbackRow, secret: str) -> dict[str, str]:
    timestamp = str(int(time.time()))
    signed = f"{callback.id}.{timestamp}.".encode() + callback.body
    signature = hmac.digest(b64decode(secret.removeprefix(_PREFIX)), signed, "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": str(callback.id),
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }
