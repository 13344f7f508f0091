"""The turns of one request: the ranker's, the language model's, and the reply."""

import asyncio
from uuid import UUID

from edgewise.models.reasoning import Reasoning
from edgewise_reasoner.advice.adviser import Adviser
from edgewise_reasoner.suggestions.reasoning import Case, Deliberation


async def answer(case: Case, adviser: Adviser | None, tenant_id: UUID) -> Reasoning:
    if adviser is None or not case.options.use_model:
        return await asyncio.to_thread(lambda: Deliberation(case).reply())
    deliberation = await asyncio.to_thread(Deliberation, case)
    if prompt := await asyncio.to_thread(deliberation.prompt, adviser.context_tokens):
        said = await adviser.ask(tenant_id, prompt)
        if not await asyncio.to_thread(deliberation.heed, prompt, said):
            adviser.forget(tenant_id, prompt)
    return await asyncio.to_thread(deliberation.reply)
