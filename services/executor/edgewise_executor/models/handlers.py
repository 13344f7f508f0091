"""Binds the model and tool nodes to what they need."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial

from edgewise_executor.effects.call import Handlers
from edgewise_executor.effects.performing import handler_for
from edgewise_executor.models import choosing, media, transforming, writing
from edgewise_executor.models.access import Models
from edgewise_executor.models.pictures import Pictures
from edgewise_executor.parts import Parts
from edgewise_executor.tools.agent import agent
from edgewise_executor.tools.toolbox import Toolbox, tool


@asynccontextmanager
async def model_handlers(parts: Parts, everything: Handlers) -> AsyncIterator[Handlers]:
    """Tools are looked up in `everything` when they are called, so it can be filled after this."""
    files, rule = parts.files, parts.egress.rule
    pictures = Pictures(files, parts.egress)
    toolbox = Toolbox(partial(handler_for, everything), rule, files)
    async with aclosing(Models(parts.settings, parts.database, parts.cipher, rule)) as models:
        yield {
            "llm": partial(writing.llm, models, pictures),
            "llm-inference": partial(writing.llm_inference, models),
            "llm-transformer": partial(transforming.llm_transformer, models),
            "parameter_extractor": partial(writing.extract, models, pictures),
            "question_classifier": partial(choosing.classify, models, pictures),
            "decision": partial(choosing.decide, models),
            "media_generation": partial(media.generate, models, pictures, files),
            "agent": partial(agent, models, pictures, toolbox),
            "tool": partial(tool, toolbox),
        }
