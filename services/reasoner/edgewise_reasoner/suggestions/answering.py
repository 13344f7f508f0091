"""The turns of one request: the ranker's, the language model's, and the reply."""

import asyncio
from uuid import UUID

from edgewise.models.reasoning import Reasoning
from edgewise_platform.dry_runs import RunCode
from edgewise_reasoner.advice.adviser import Adviser
from edgewise_reasoner.previews.dry_run import dry_run
from edgewise_reasoner.suggestions.reasoning import Case, Deliberation


async def answer(
    case: Case, adviser: Adviser | None, tenant_id: UUID, run_code: RunCode | None = None
) -> Reasoning:
    """A dry run needs `run_code`."""
    deliberation = await asyncio.to_thread(Deliberation, case)
    if (
        adviser
        and case.options.use_model
        and (prompt := await asyncio.to_thread(deliberation.prompt, adviser.context_tokens))
    ):
        said = await adviser.ask(tenant_id, prompt)
        if not await asyncio.to_thread(deliberation.heed, prompt, said, overrules=adviser.overrules):
            adviser.forget(tenant_id, prompt)
    reply = await asyncio.to_thread(deliberation.reply)
    if (options := case.options.dry_run) and deliberation.to_try and run_code:
        reply.dry_run = await dry_run(deliberation.to_try, options, case.user, case.limits, run_code)
    return reply
