import asyncio
import os
import ssl
import sys
from base64 import b64encode
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from edgewise_core.values import NodeFailure
from edgewise_executor.effects.repositories.tunnel import Tunnel
from edgewise_platform.egress.http import connect_egress, web_url
from edgewise_platform.llm.guarded import GuardedTransport
from edgewise_platform.llm.http import http_client
from edgewise_platform.processes import run_bounded
from edgewise_platform.settings import Settings
from tests.outside import ALLOWED_HOST, Outside, Reply

# In a process of its own, as the libraries read SSL_CERT_FILE once.
FETCH = """
import sys, uvloop
from edgewise_platform.egress.http import Settings, connect_egress, web_url
from edgewise_platform.llm.guarded import GuardedTransport
from edgewise_platform.llm.http import http_client
async def main():
    async with connect_egress(Settings()) as egress, http_client(GuardedTransport(egress.rule)) as http:
        print((await egress.request("GET", web_url(sys.argv[1]))).status, end=" ")
        print((await http.get(sys.argv[1])).status_code)
uvloop.run(main())
"""


@pytest.fixture
async def proxy():
    """Its address, and what it was asked to connect to."""
    asked, serving = [], []

    async def relay(reader, writer):
        with closing(writer), suppress(OSError):
            while chunk := await reader.read(65536):
                writer.write(chunk)

    async def serve(reader, writer):
        serving.append(asyncio.current_task())
        with closing(writer):
            head = await reader.readuntil(b"\r\n\r\n")
            if b64encode(b"me:p@ss") not in head:
                writer.write(b"HTTP/1.1 407 Who\r\n\r\n")
                return
            asked.append(head.split()[1].decode())
            far_reader, far_writer = await asyncio.open_connection(*asked[-1].split(":"))
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await asyncio.gather(relay(reader, far_writer), relay(far_reader, writer))

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield f"http://me:p%40ss@127.0.0.1:{server.sockets[0].getsockname()[1]}", asked
        await asyncio.gather(*serving)


async def get(url, **settings):
    async with connect_egress(Settings(**{"egress_allow": ALLOWED_HOST} | settings)) as egress:
        try:
            return (await egress.request("GET", web_url(url))).status
        except NodeFailure as failure:
            return f"{failure.code}: {failure.message}"


async def test_the_egress_rule_holds_through_a_proxy(proxy, outside):
    address, asked = proxy
    with Outside("127.0.0.1") as private:
        named = f"http://localhost:{private.server_port}/x"
        outside.script("/hop", Reply(307, headers={"Location": named}))
        for url in (private.url, named, f"{outside.url}/hop"):
            assert (await get(url, egress_proxy=address)).startswith("egress_refused")
        assert not private.calls
    assert await get(outside.url, egress_proxy=address, egress_no_proxy=ALLOWED_HOST) == 200
    assert asked == [outside.url.removeprefix("http://")]
    assert "status 407" in await get(outside.url, egress_proxy=address.replace("p%40ss", "wrong"))


async def test_models_and_git_take_the_proxy_too(proxy, outside):
    rule = Settings(egress_allow=ALLOWED_HOST, egress_proxy=proxy[0]).egress_rule()
    async with http_client(GuardedTransport(rule)) as http:
        await http.get(f"{outside.url}/model")
    async with Tunnel(rule, 10_000, lambda *_: asyncio.sleep(0)).listening() as socks:
        command = ["git", "-c", f"http.proxy={socks}", "ls-remote", outside.url]
        await run_bounded(command, seconds=60, max_output_bytes=10_000, env={"PATH": os.environ["PATH"]})
    assert (outside.count("/model", "/info/refs"), len(proxy[1])) == ([1, 1], 2)


async def test_a_companys_authority_is_trusted_once_it_is_named(proxy, tmp_path):
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=us"),
        datetime.now(UTC),
    )
    unsigned = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
    )
    certificate = unsigned.add_extension(
        x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False
    ).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (file := tmp_path / "us.pem").write_bytes(certificate.public_bytes(pem) + key.private_bytes(pem, *plain))
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(file)

    async def answer(reader, writer):
        with closing(writer):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")

    async with await asyncio.start_server(answer, "127.0.0.1", 0, ssl=tls) as server:
        port = server.sockets[0].getsockname()[1]
        url, settings = f"https://localhost:{port}/", {"egress_proxy": proxy[0], "egress_allow": "127.0.0.1"}
        assert (await get(url, **settings)).startswith("tls_failed")
        env = {f"EDGEWISE_{name.upper()}": v for name, v in settings.items()} | {"SSL_CERT_FILE": str(file)}
        exited = await run_bounded(
            [sys.executable, "-c", FETCH, url], seconds=120, max_output_bytes=10_000, env=env
        )
    assert (exited.output.strip(), proxy[1]) == (b"204 204", [f"127.0.0.1:{port}"] * 3)
