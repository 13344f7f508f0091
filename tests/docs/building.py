import subprocess
import sys

import pytest
from filelock import FileLock

from edgewise_gateway.manual.serving import BUILT


def build(folder):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def built_manual(pytestconfig, tmp_path_factory):
    with FileLock(tmp_path_factory.getbasetemp().parent / "manual.lock"):  # a build empties the folder
        done = build(pytestconfig.rootpath)
        assert done.returncode == 0, done.stderr
        yield BUILT
