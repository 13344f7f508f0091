import httpx
import pytest

from tests.canvases import START, canvas, end, node
from tests.model_server import Sends, fails
from tests.models.support import PNG, PNG_BASE64, PNG_URL, error_code, literals, outputs, run_node
from tests.outside import Reply

CAT = literals(prompt="A cat")
MP4 = b"\0\0\0\x18ftypmp42" + bytes(12)


def job(status, **fields):
    return Sends({"id": "video_1", "status": status, **fields})


def test_too_few_images_fail_the_node_and_are_kept(model, model_api):
    model.will(Sends({"data": [{"b64_json": PNG_BASE64}]}))
    assert error_code(run_node(model_api, "media_generation", {"count": 2}, CAT)) == "generation_failed"
    assert [file["name"] for file in model_api.ok("GET", "/files")["items"]] == ["image-1.png"]


def test_images_are_stored_as_files_with_links(model, model_api, outside):
    outside.script("/made.png", Reply(body=PNG))
    made = [{"b64_json": PNG_BASE64}, {"url": f"{outside.url}/made.png"}]
    model.will(Sends({"data": made, "usage": {"input_tokens": 3, "output_tokens": 4}}))
    step = run_node(model_api, "media_generation", {"count": 2, "size": "256x256"}, CAT)
    assert [(file["name"], file["media_type"]) for file in outputs(step)["files"]] == [
        ("image-1.png", "image/png"),
        ("image-2.png", "image/png"),
    ]
    assert [httpx.get(url, trust_env=False).content for url in step["outputs"]["urls"]] == [PNG, PNG]
    assert model.requests[0].body == {"model": "scripted", "prompt": "A cat", "n": 2, "size": "256x256"}
    assert step["usage"]["total_tokens"] == 7


def test_a_reference_is_uploaded_to_be_edited(model, model_api):
    model.will(Sends({"data": [{"b64_json": PNG_BASE64}]}))
    outputs(run_node(model_api, "media_generation", {}, CAT | literals(reference=PNG_URL)))
    [request] = model.requests
    assert (request.path, request.body["image"], request.body["prompt"]) == (
        "/v1/images/edits",
        PNG,
        b"A cat",
    )


def test_a_video_is_ordered_once_however_often_it_is_waited_for(model, model_api):
    model.will(job("queued"), job("in_progress"), *[fails(503)] * 3, job("completed"), Sends(MP4))
    config, retry = {"mode": "video", "seconds": 4}, {"max_attempts": 2, "backoff_seconds": 0}
    [file] = outputs(run_node(model_api, "media_generation", config, CAT, retry=retry))["files"]
    assert model_api.get(f"/files/{file['file_id']}/content").content == MP4
    assert [request.body["seconds"] for request in model.requests if request.path == "/v1/videos"] == [b"4"]


def test_retrying_a_run_orders_a_failed_video_anew(model, model_api):
    model.will(job("queued"), job("failed"), job("queued"), job("completed"), Sends(MP4))
    video = node("n", "media_generation", config={"mode": "video"}, inputs=CAT)
    failed = model_api.run(model_api.create(canvas([START, video, end()])))
    retried = model_api.ok("POST", f"/runs/{failed['id']}/retry", {})
    assert (failed["error"]["code"], retried["status"]) == ("generation_failed", "succeeded")


@pytest.mark.parametrize(
    ("mode", "replies", "code"),
    [
        ("image", [fails(400, code="moderation_blocked")], "model_refused"),
        ("image", [Sends({"data": []})], "model_bad_response"),
        ("image", [Sends({"data": [{"b64_json": "PGh0bWw+"}]})], "not_an_image"),
        ("video", [fails(404)], "model_not_found"),
        ("video", [job("queued"), job("failed", error={"message": "Blocked"})], "generation_failed"),
    ],
)
def test_nothing_is_stored_when_nothing_was_made(model, model_api, mode, replies, code):
    model.will(*replies)
    assert error_code(run_node(model_api, "media_generation", {"mode": mode}, CAT)) == code
    assert model_api.ok("GET", "/files")["items"] == []
