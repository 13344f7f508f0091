"""The media_generation node, on the images and videos routes of the OpenAI protocol."""

import asyncio
from functools import partial
from itertools import count
from urllib.parse import quote

from pydantic import Field

from edgewise.models.usage import Usage
from edgewise_core.nodes.declaration import Finished
from edgewise_core.nodes.models.media import Generation
from edgewise_core.values import JsonObject, NodeFailure, preview
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.effects.models.access import Models
from edgewise_executor.effects.models.pictures import Picture, Pictures, decoded, picture_of
from edgewise_executor.store.files.store import Files, as_value
from edgewise_platform.llm import ModelClient, ModelError, wire

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 10


class _Image(wire.Wire):
    b64_json: str = ""
    url: str = ""


class _Images(wire.Wire):
    data: list[_Image] = Field(min_length=1, max_length=10)
    usage: wire.Counts = wire.Counts()


class _Fault(wire.Wire):
    message: wire.Text = "no reason was given"


class _Job(wire.Wire):
    id: wire.Text = Field(min_length=1)
    status: wire.Text
    error: _Fault = _Fault()


async def generate(models: Models, pictures: Pictures, files: Files, call: EffectCall) -> Finished:
    config = call.config(Generation)
    async with models.asking(call) as client:
        references = await pictures.read_all(call.tenant_id, call.inputs.get("reference"))
        if len(references) > 1:
            raise NodeFailure("wrong_type", f"The reference should be one picture, but is {len(references)}.")
        reference = references[0] if references else None
        given = {
            "size": config.size,
            "quality": config.quality,
            "seconds": config.seconds and str(config.seconds),
        }
        fields = config.extra | {name: value for name, value in given.items() if value}
        fields |= {"model": client.endpoint.model, "prompt": call.inputs["prompt"]}
        if config.mode == "video":
            made = [(await _video(client, call, fields, reference), "video/mp4")]
        else:
            fields |= {"n": config.count} if config.count > 1 else {}
            images = await _images(client, pictures, fields, reference)
            made = [(image.content, image.media_type) for image in images]
    saved = [
        await files.save(
            call.tenant_id,
            f"{config.mode}-{number}.{media_type.partition('/')[2]}",
            content,
            media_type,
            run_id=call.run_id,
            is_sensitive=call.is_sensitive,
            key=f"{call.idempotency_key}:{number}",
        )
        for number, (content, media_type) in enumerate(made, 1)
    ]
    if config.mode != "video" and len(made) < config.count:
        message = f"The model made {len(made)} of the {config.count} images. They are among the run's files."
        raise NodeFailure("generation_failed", message)
    links = [files.links.make(call.tenant_id, file, config.expires_in).url for file in saved]
    return Finished({"files": list(map(as_value, saved)), "urls": links})


def _upload(field: str, picture: Picture | None) -> dict[str, tuple[str, bytes, str]]:
    return {field: (f"reference.{picture.format}", picture.content, picture.media_type)} if picture else {}


async def _images(
    client: ModelClient, pictures: Pictures, fields: JsonObject, reference: Picture | None
) -> list[Picture]:
    connection = await client.connection()
    if reference:
        reply = wire.read(
            _Images, await connection.post_form("/images/edits", fields, _upload("image", reference))
        )
    else:
        reply = wire.read(_Images, await connection.post("/images/generations", fields))
    await client.count(reply.usage.as_usage())
    what = "What the model made"
    return [
        picture_of(
            await pictures.download(image.url)
            if image.url and not image.b64_json
            else decoded(image.b64_json, what),
            what,
        )
        for image in reply.data
    ]


async def _video(
    client: ModelClient, call: EffectCall, fields: JsonObject, reference: Picture | None
) -> bytes:
    connection, awaited = await client.connection(), set[str]()

    async def order() -> str:
        try:
            ordered = await connection.post_form("/videos", fields, _upload("input_reference", reference))
        except ModelError as error:
            if error.code != "model_not_found":
                raise
            advice = "Name a model on a server that has /videos. OpenAI has ended its own."
            raise ModelError(error.code, f"{error.message} {advice}") from None
        job = wire.read(_Job, ordered)
        await client.count(Usage())
        return job.id

    async def await_end(path: str) -> str | None:
        """Returns why it failed, if it did."""
        awaited.add(path)
        pause = _FIRST_PAUSE_SECONDS
        while (job := wire.read(_Job, await connection.get(path))).status in ("queued", "in_progress"):
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
        return None if job.status == "completed" else f"{job.status[:40]}: {preview(job.error.message, 300)}"

    # An order is stored, so that another attempt waits for that video and pays for no second.
    # So is its failure, after which a retry of the run orders anew.
    for number in count(1):
        path = f"/videos/{quote(await call.once(f'order {number}', order), safe='')}"
        if not (fault := await call.once(f"end {number}", partial(await_end, path))):
            break
        if path in awaited:
            raise ModelError("generation_failed", f"The video ended {fault}.")
    content = await connection.download(f"{path}/content")
    if content[4:8] != b"ftyp":
        raise ModelError("model_bad_response", "What the model made is not an MP4 video.")
    return content
