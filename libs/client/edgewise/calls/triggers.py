from collections.abc import AsyncIterator, Mapping
from uuid import UUID

from edgewise.models.common import Page
from edgewise.models.triggers import CreatedTrigger, Trigger
from edgewise.transport import Transport, given, route
from edgewise_core.values import Json


class TriggerCalls(Transport):
    async def create_webhook(
        self,
        workflow_id: str,
        inputs: Mapping[str, Json] | None = None,
        *,
        wait: bool = False,
        callback_url: str | None = None,
        secret: str | None = None,
        signature_header: str | None = None,
        id_header: str | None = None,
    ) -> CreatedTrigger:
        """Its `path` is shown only now. `secret` names the secret that the sender signs with."""
        signature = given(secret=secret, header=signature_header) or None
        body = given(
            kind="webhook",
            inputs=dict(inputs or {}),
            wait=wait,
            callback_url=callback_url,
            signature=signature,
            id_header=id_header,
        )
        return await self.call(CreatedTrigger, "POST", route("workflows", workflow_id, "triggers"), body)

    async def create_schedule(
        self,
        workflow_id: str,
        cron: str,
        inputs: Mapping[str, Json] | None = None,
        *,
        time_zone: str | None = None,
        callback_url: str | None = None,
    ) -> CreatedTrigger:
        body = given(
            kind="schedule",
            cron=cron,
            time_zone=time_zone,
            inputs=dict(inputs or {}),
            callback_url=callback_url,
        )
        return await self.call(CreatedTrigger, "POST", route("workflows", workflow_id, "triggers"), body)

    def list_triggers(self, workflow_id: str) -> AsyncIterator[Trigger]:
        return self.items(Page[Trigger], route("workflows", workflow_id, "triggers"))

    async def delete_trigger(self, workflow_id: str, trigger_id: UUID | str) -> None:
        await self.send("DELETE", route("workflows", workflow_id, "triggers", trigger_id))
