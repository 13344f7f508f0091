import pytest


@pytest.fixture
def edgewise(installation, api):
    """Runs the command as the test's own tenant, and checks its exit code."""

    def run(*arguments, code=0, stdin=None):
        done = installation.command(*arguments, stdin=stdin, EDGEWISE_API_KEY=api.key)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run
