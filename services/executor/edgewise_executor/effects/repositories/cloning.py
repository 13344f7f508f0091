"""`clone-repo`. Nothing is checked out, so no hook, filter or link of the repository ever takes effect."""

import hashlib
import os
import re
from functools import partial
from pathlib import Path

from yarl import URL

from edgewise_core.nodes.declaration import Finished
from edgewise_core.values import NodeFailure, TransientFailure, preview
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.effects.repositories.checkouts import Checkouts
from edgewise_executor.effects.repositories.scratch import Scratch
from edgewise_executor.effects.repositories.tunnel import Tunnel, too_large
from edgewise_platform.egress.http import web_url
from edgewise_platform.egress.rule import EgressRule
from edgewise_platform.processes import TooMuchOutput, run_bounded

_REVISION = re.compile(r"(?![-+])[^\x00-\x20\x7f~^:?*\[\\]{1,255}")
_PASSING_FAULT = re.compile(r"error: (?:5\d\d|429|408)|early EOF|RPC failed|Empty reply|reset by peer")
# The login stays out of the command line, which every user of the host can read.
_GIVES_LOGIN = '!f() { printf "username=%s\\npassword=%s\\n" "$LOGIN_NAME" "$LOGIN_PASSWORD"; }; f'
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "http:https",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


async def clone_repo(
    checkouts: Checkouts, scratch: Scratch, rule: EgressRule, max_bytes: int, call: EffectCall
) -> Finished:
    url, revision = web_url(call.inputs["repo"]), call.inputs.get("branch") or "HEAD"
    if not _REVISION.fullmatch(revision):
        raise NodeFailure("invalid_branch", f"{preview(revision)} cannot name a branch, a tag or a commit.")
    async with scratch.folder() as folder:
        git = _Git(folder, max_bytes)
        await git.run("init", "--bare", "--quiet", "--template=")
        # Git gives a login to the first origin alone, but a redirect can carry the path on to another.
        tunnel = Tunnel(rule, max_bytes, partial(_permit, call, url))
        await git.fetch(url, revision, call.inputs.get("token"), tunnel)
        commit = (await git.run("rev-parse", "--verify", "FETCH_HEAD^{commit}")).decode().strip()
        # A repository could otherwise keep files from the scan by marking them.
        (folder / "info").mkdir()
        (folder / "info/attributes").write_text("* -export-ignore -export-subst -ident -text\n")
        archive = await git.run("archive", "--format=zip", commit)
    stem = re.sub(r"[^A-Za-z0-9_-]", "", url.path.rstrip("/").rpartition("/")[2].removesuffix(".git"))[:60]
    name = f"{stem or 'repository'}-{hashlib.sha256(call.idempotency_key.encode()).hexdigest()[:16]}"
    await checkouts.keep(call, name, archive)
    return Finished({"path": name, "commit": commit})


async def _permit(call: EffectCall, url: URL, host: str, port: int) -> None:
    await call.secrets.permit_redirect(
        url.with_host(host).with_port(port), [url.path_qs, call.inputs.get("branch") or ""]
    )


class _Git:
    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._environment = _ENVIRONMENT | {"GIT_DIR": str(folder), "HOME": str(folder)}
        if authorities := os.environ.get("SSL_CERT_FILE"):
            self._environment["GIT_SSL_CAINFO"] = authorities

    async def run(self, *arguments: str, **environment: str) -> bytes:
        try:
            exited = await run_bounded(
                ["git", *arguments],
                seconds=None,
                max_output_bytes=self._max_bytes,
                env=self._environment | environment,
            )
        except FileNotFoundError:
            raise NodeFailure("runtime_unavailable", "This executor has no git. Install it there.") from None
        except TooMuchOutput:
            raise too_large(self._max_bytes) from None
        if exited.status:
            raise _failure(exited.errors)
        return exited.output

    async def fetch(self, url: URL, revision: str, token: str | None, tunnel: Tunnel) -> None:
        name, password = url.user or "x-access-token", token or url.password or ""
        if not f"{name}{password}".isprintable():
            raise NodeFailure(
                "invalid_request", "The token or the login has a line break or a control character."
            )
        async with tunnel.listening() as proxy:
            options = [f"http.proxy={proxy}", "gc.auto=0", "maintenance.auto=false", "fetch.unpackLimit=1"]
            if token or url.user:  # for this origin alone, and not for one that it redirects to
                options.append(f"credential.{url.origin()}.helper={_GIVES_LOGIN}")
            command = [
                *(word for option in options for word in ("-c", option)),
                "fetch",
                "--quiet",
                "--no-tags",
            ]
            source, login = (
                ("--", str(url.with_user(None)), revision),
                {"LOGIN_NAME": name, "LOGIN_PASSWORD": password},
            )
            for depth in (["--depth=1"], []):
                try:
                    await self.run(*command, *depth, *source, **login)
                except NodeFailure as failure:
                    if not (depth and "does not support shallow" in failure.message):  # a plain file server
                        raise tunnel.failure or failure from None
                else:
                    return


def _failure(errors: str) -> NodeFailure:
    if re.search("could not read Username|Authentication failed", errors):
        return NodeFailure("clone_failed", "The repository needs a valid token, or does not exist.")
    said = " ".join(errors.replace("fatal: ", "").split())[-400:].rstrip(".")
    kind = TransientFailure if _PASSING_FAULT.search(errors) else NodeFailure
    return kind("clone_failed", f"Git failed: {said}.")
