"""A real git repository, served over HTTP on loopback."""

import os
import subprocess
from base64 import b64encode

from tests.outside import Reply

TANGLED = "def rate(x):\n" + "".join(f"    if x == {n}:\n        return {n}\n" for n in range(11))
KEY = "AKIA" + "Q7" * 8
FILES = {
    "app.py": "import subprocess\n\n\ndef deploy(name):\n    subprocess.call(name, shell=True)\n",
    "rules/rate.py": TANGLED,
    "web/main.js": f"const id = '{KEY}';\nfunction show(a) {{\n  return a ? 1 : 2;\n}}\n",
    ".gitattributes": "app.py export-ignore\n",
}


class Repository:
    def __init__(self, folder, outside_file):
        self._folder = folder
        self.git("init", "--initial-branch=main")
        self.git("commit", "--allow-empty", "--message=Start")
        self.git("branch", "empty")
        for name, text in FILES.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        (folder / "link.py").symlink_to(outside_file)
        self.git("add", ".")
        self.git("commit", "--message=Add the app")
        self.commit = self.git("rev-parse", "HEAD").decode().strip()

    def git(self, *arguments, given=None):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_PROTOCOL": "version=2"}
        return subprocess.run(
            command, cwd=self._folder, env=environment, input=given, capture_output=True, check=True
        ).stdout

    def serve(self, outside, token=None):
        """Returns its URL."""
        login = token and "Basic " + b64encode(f"x-access-token:{token}".encode()).decode()

        def answer(call):
            if call.headers.get("authorization") != login:
                return Reply(401, b"", {"WWW-Authenticate": 'Basic realm="git"'})
            options, kind = (
                (["--advertise-refs"], "advertisement") if call.method == "GET" else ([], "result")
            )
            body = self.git("upload-pack", "--stateless-rpc", *options, ".", given=call.content)
            return Reply(200, body, {"Content-Type": f"application/x-git-upload-pack-{kind}"})

        for path in ("info/refs", "git-upload-pack"):
            outside.script(f"/shop.git/{path}", *[answer] * 50)
        return f"{outside.url}/shop.git"
