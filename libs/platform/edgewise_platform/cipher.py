"""Encrypts what must not be readable in the database or in a backup of it."""

import hashlib
from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from edgewise_core.values import NodeFailure
from edgewise_platform.settings import Settings


class Cipher:
    def __init__(self, settings: Settings) -> None:
        """The first key encrypts. Any of them decrypts, so that a key can be replaced."""
        keys = (key.strip().encode() for key in settings.needed("encryption_key").split(","))
        self._fernet = MultiFernet(Fernet(urlsafe_b64encode(hashlib.sha256(key).digest())) for key in keys)

    def seal(self, text: str) -> bytes:
        return self._fernet.encrypt(text.encode())

    def open(self, sealed: bytes) -> str:
        try:
            return self._fernet.decrypt(sealed).decode()
        except InvalidToken:
            message = (
                "A secret was stored under another EDGEWISE_ENCRYPTION_KEY. Add that key, or set it again."
            )
            raise NodeFailure("secret_unreadable", message) from None
