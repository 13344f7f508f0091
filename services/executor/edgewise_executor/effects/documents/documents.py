"""The nodes `file_to_url` and `document_extractor`."""

from edgewise_core.nodes.data.files import Extracting, Linking
from edgewise_core.nodes.declaration import Finished
from edgewise_core.values import Json, NodeFailure
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.store.files.store import Files
from edgewise_platform.extraction.documents import ExtractionError
from edgewise_platform.extraction.extractor import Extractor


async def file_to_url(files: Files, call: EffectCall) -> Finished:
    async def link(reference: Json) -> Json:
        if isinstance(reference, list):
            return [await link(each) for each in reference]
        if reference is None:  # an optional file that was not given
            return None
        file = await files.describe(call.tenant_id, reference)
        return files.links.make(call.tenant_id, file, call.config(Linking).expires_in).url

    return Finished({name: await link(reference) for name, reference in call.inputs.items()})


async def document_extractor(
    files: Files, extractor: Extractor, max_characters: int, call: EffectCall
) -> Finished:
    given, texts, documents = call.inputs["file"], [], []
    for reference in given if isinstance(given, list) else [given]:
        file, content = await files.read(call.tenant_id, reference)
        try:
            found = await extractor.extract(
                content,
                file.name,
                file.media_type,
                max_characters=max_characters,
                encoding=call.config(Extracting).encoding,
            )
        except ExtractionError as error:
            raise NodeFailure(error.code, f"{file.name}: {error.message}") from None
        max_characters -= len(found.text)
        texts.append(found.text)
        details = {name: getattr(found, name) for name in ("format", "title", "pages", "encoding")}
        documents.append({"name": file.name} | details)
    return Finished({"text": "\n\n".join(texts), "texts": texts, "documents": documents})
