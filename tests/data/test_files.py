from uuid import UUID

import pytest

from edgewise import Client
from edgewise.models.files import File
from edgewise_executor.store.files.links import Links
from edgewise_platform.settings import Settings
from tests.canvases import canvas, end, node, path, value
from tests.data.documents import pdf


def upload(api, name, content, **headers):
    return api.ok("POST", "/files", content, params={"filename": name}, headers=headers)


async def test_a_file_comes_back_as_it_was_until_it_is_deleted(api, installation):
    content = bytes(range(256)) * 45_000  # more than any other body may have
    async with Client(api.url, api.key) as client:
        file = await client.upload_file("scan.png", content)
        assert (file.media_type, file.size) == ("image/png", len(content))
        assert await client.download_file(file.file_id) == content
        assert [each async for each in client.list_files()] == [await client.get_file(file.file_id)] == [file]
        installation.new_tenant().refused(404, "file_not_found", "GET", f"/files/{file.file_id}/content")
        link = await client.link_to_file(file.file_id)
        await client.delete_file(file.file_id)
    installation.client().refused(404, "file_not_found", "GET", link.url)


def test_an_upload_is_made_once_and_a_form_is_refused(api):
    once = {"Idempotency-Key": "a"}
    assert upload(api, "a.txt", b"a", **once) == upload(api, "a.txt", b"a", **once)
    assert "--data-binary" in api.post("/files", files={"file": b"a"}).json()["detail"]


def test_a_link_needs_no_key_and_a_page_is_never_shown(api, installation):
    file = upload(api, 'C:\\pages\\é "x"\r\n?.html', b"<script>", **{"Content-Type": "text/html"})
    reply = installation.client().get(api.ok("POST", f"/files/{file['file_id']}/links", {})["url"])
    assert (reply.content, reply.headers["x-content-type-options"]) == (b"<script>", "nosniff")
    assert (
        reply.headers["content-disposition"] == "attachment; filename*=UTF-8''%C3%A9%20%22x%22%20%20%3F.html"
    )


@pytest.mark.parametrize(
    ("secret", "expires_in", "code"),
    [(None, -2, "link_expired"), ("another installation's", 60, "link_not_found")],
)
def test_a_link_is_signed_and_expires(api, installation, secret, expires_in, code):
    secret = secret or installation.service_settings["EDGEWISE_INTERNAL_SECRET"]
    links = Links(Settings(internal_secret=secret, public_url=api.url))
    tenant, file = UUID(api.ok("GET", "/me")["customer_id"]), File(**upload(api, "a.txt", b"a"))
    installation.client().refused(404, code, "GET", links.make(tenant, file, expires_in).url)


def test_a_run_links_to_its_files(api, installation):
    a, b = upload(api, "a.txt", b"one"), upload(api, "b.txt", b"two")
    inputs = {"one": path("input.file"), "many": value([b["file_id"]]), "none": value(None)}
    workflow = api.create(canvas([node("n", "file_to_url", inputs=inputs), end(urls=path("nodes.n"))]))
    urls, anyone = api.run(workflow, {"file": a})["output"]["urls"], installation.client()
    assert [anyone.get(urls["one"]).text, anyone.get(urls["many"][0]).text, urls["none"]] == [
        "one",
        "two",
        None,
    ]
    theirs = upload(installation.new_tenant(), "c.txt", b"three")
    assert api.run(workflow, {"file": theirs})["error"]["code"] == "file_not_found"


def test_a_run_reads_documents(api):
    workflow = api.create(
        canvas(
            [node("n", "document_extractor", inputs={"file": path("input.files")}), end(got=path("nodes.n"))]
        )
    )
    files = [upload(api, "terms", pdf("Terms apply")), upload(api, "notes.md", b"# Notes")]
    got = api.run(workflow, {"files": files})["output"]["got"]
    assert (got["text"], got["texts"]) == ("Terms apply\n\n# Notes", ["Terms apply", "# Notes"])
    assert [(each["format"], each["pages"]) for each in got["documents"]] == [("pdf", 1), ("markdown", None)]
    error = api.run(workflow, {"files": upload(api, "a.png", b"\x89PNG")})["error"]
    assert (error["code"], error["message"][:31]) == (
        "unsupported_document",
        "a.png: The document is an image",
    )
