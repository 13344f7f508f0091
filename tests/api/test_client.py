import json
import socket

import pytest

from edgewise import Canvas, Client, Refused, Unreachable
from edgewise_core.changes.editing.operations import RenameVariable
from tests.canvases import ANALYZE, canvas, clone, end, loan, pause


@pytest.fixture
async def client(api):
    async with Client(api.url, api.key) as connected:
        yield connected


async def test_save_read_run_and_search(client):
    first = await client.create_workflow(Canvas.model_validate(loan()))
    edited = first.canvas.model_copy(update={"description": "Checks debt against income"})
    second = await client.save_workflow(first.id, edited, base_version=1)
    assert (second.version, second.is_valid) == (2, True)
    assert (await client.get_workflow(first.id, as_of=first.version_info.created_at)).canvas == first.canvas

    run = await client.run(first.id, {"income": 100, "debt": 10.0}, reference="a")
    assert (run.output, repr(run.inputs["debt"])) == ({"result": "approve"}, "10.0")
    assert (
        [await client.get_run(run.id)]
        == [each async for each in client.list_runs(first.id, reference="a")]
        == [run]
    )
    answer = await client.query("debt ratio", workflow_id=first.id, search_type="entities")
    assert answer.results[0].id == "ratio"
    assert (await client.get_index_status()).embedding_model.state == "ready"


async def test_reason_import_and_accounts(client):
    [suggestion] = (await client.reason({"nodes": [clone(), ANALYZE]})).suggested_edges
    assert suggestion.bindings["path"].path == "nodes.clone.path"
    content = json.dumps(loan()).encode()
    assert (
        (await client.inspect_file(content)).name == (await client.import_file(content)).canvas.name == "Loan"
    )
    assert "calculation" in [entry.type async for entry in client.list_node_types()]

    user = await client.create_user("analyst", "a long pass phrase", "editor")
    key = await client.create_key("laptop", "editor", user_id=user.id)
    await client.revoke_key(key.id)
    assert [each async for each in client.list_users()] == [user]
    assert [each.name async for each in client.list_keys() if each.revoked_at] == ["laptop"]
    assert (await client.get_identity()).role == "admin"


async def test_a_new_tenant_with_its_own_activities(installation):
    async with Client(installation.url, installation.key) as admin:
        tenant = await admin.create_tenant("Lending")
    async with Client(installation.url, tenant.api_key) as client:
        registered = await client.register_activities(b"- {name: Count, outputs: {n: {type: integer}}}")
        assert ((await client.get_identity()).customer_id, registered.items[0].type) == (
            tenant.customer_id,
            "Count",
        )


async def test_lists_follow_their_pages(client):
    for number in range(101):
        await client.save_workflow(f"w{number}", {})
    assert len({each.workflow_id async for each in client.list_workflows()}) == 101


async def test_errors_are_typed_and_an_id_stays_one_segment(client):
    with pytest.raises(Refused) as refusal:
        await client.get_workflow("..")
    assert (refusal.value.status, refusal.value.code) == (404, "workflow_not_found")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        async with Client(f"http://127.0.0.1:{closed.getsockname()[1]}", "key") as lost:
            with pytest.raises(Unreachable):
                await lost.get_identity()


async def test_edit_and_history(client):
    workflow = (await client.create_workflow(loan())).id
    rename = RenameVariable(op="rename_variable", name="debt", new_name="owed")
    edited = await client.edit_workflow(
        workflow, [rename, {"op": "set_details", "name": "Renamed"}], base_version=1
    )
    assert (await client.diff(workflow)).details[0].new == "Renamed"
    assert "input.owed" in [
        source.path for source in (await client.get_inventory(workflow, node_id="low")).readable_sources
    ]
    assert (await client.validate(workflow)).valid
    assert [await client.publish(workflow, 2)] == [each async for each in client.list_publications(workflow)]
    await client.restore(workflow, 1)
    assert [change.type async for change in client.list_changes(workflow)] == ["created", "manual", "restore"]
    assert [
        each.operation async for each in client.list_relation_versions(workflow, edited.canvas.edges[0].id)
    ] == ["CREATE"]
    assert (await client.register_activity("count", {"outputs": {"n": {"type": "integer"}}})).version == 1


async def test_control_a_run_and_follow_it(client):
    saved = await client.create_workflow(canvas([pause("ask"), end()]))
    paused = await client.run(saved.id, step=True)
    [wait] = (await client.step_run(paused.id)).waiting
    assert [each async for each in client.list_waits(workflow_id=saved.id)] == [wait]
    await client.resume_run(paused.id)
    await client.cancel_run(paused.id)
    again = await client.retry_run(paused.id)
    done = await client.answer(again.id, again.waiting[0].id, "approved", wait=True)
    assert [event.run async for event in client.follow_run(again.id)][-1] == done
    assert [step.answered_by async for step in client.list_steps(again.id)] == ["key:admin", None]

    hook = await client.create_webhook(saved.id)
    yearly = await client.create_schedule(saved.id, "0 0 29 2 *", time_zone="Asia/Tokyo")
    await client.delete_trigger(saved.id, hook.id)
    assert [trigger.id async for trigger in client.list_triggers(saved.id)] == [yearly.id]
