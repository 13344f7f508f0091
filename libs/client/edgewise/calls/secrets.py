from collections.abc import AsyncIterator, Sequence

from edgewise.models.common import Page
from edgewise.models.secrets import Scrub, Secret
from edgewise.models.steps import SigningSecret
from edgewise.transport import Transport, given, route


class SecretCalls(Transport):
    async def set_secret(
        self,
        name: str,
        value: str | None = None,
        *,
        hosts: Sequence[str] | None = None,
        allow_code: bool | None = None,
    ) -> Secret:
        """What is left out stays as it is, so its hosts can be changed without its value."""
        body = given(value=value, hosts=hosts, allow_code=allow_code)
        return await self.call(Secret, "PUT", route("secrets", name), body)

    def list_secrets(self) -> AsyncIterator[Secret]:
        return self.items(Page[Secret], "/secrets")

    async def delete_secret(self, name: str) -> None:
        await self.send("DELETE", route("secrets", name))

    async def scrub(self, value: str, reason: str, *, force: bool = False) -> Scrub:
        """Takes a leaked credential out of every version, run and conversation, for good."""
        return await self.call(Scrub, "POST", "/scrubs", {"value": value, "reason": reason, "force": force})

    def list_scrubs(self) -> AsyncIterator[Scrub]:
        return self.items(Page[Scrub], "/scrubs")

    async def get_signing_secret(self) -> str:
        """What callbacks are signed with."""
        return (await self.call(SigningSecret, "GET", "/callbacks/secret")).secret

    async def rotate_signing_secret(self) -> str:
        return (await self.call(SigningSecret, "POST", "/callbacks/secret/rotate")).secret
