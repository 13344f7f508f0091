import os

from hypothesis import Phase, settings

_FACTOR = int(os.environ.get("FUZZ_FACTOR", "1"))


def tries(count, *, shrink=True):
    """For a longer search, multiply every count: `FUZZ_FACTOR=50 make test ARGS=tests/fuzz`."""
    return settings(max_examples=count * _FACTOR, phases=[Phase.generate, *[Phase.shrink] * shrink])
