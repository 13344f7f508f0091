"""Making and checking secrets. None is stored as it is."""

import asyncio
import hashlib
import secrets

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

_HASHER = PasswordHasher()


def new_token() -> str:
    return f"ew_{secrets.token_hex(24)}"


def digest(token: str) -> bytes:
    """A token is too random to guess, so unlike a password it needs no slow hash."""
    return hashlib.sha256(token.encode()).digest()


def csrf_token(login_token: str) -> str:
    return digest(f"csrf:{login_token}").hex()


async def hash_password(password: str) -> str:
    return await asyncio.to_thread(_HASHER.hash, password)


async def password_matches(password: str, password_hash: str | None) -> bool:
    if password_hash is None:
        await hash_password(password)  # takes as long, so that timing does not tell which names exist
        return False
    try:
        return await asyncio.to_thread(_HASHER.verify, password_hash, password)
    except VerificationError:
        return False
