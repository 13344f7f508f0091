import ctypes
import sys


def release_free_memory() -> None:
    """For after a burst of allocations, which glibc would otherwise keep from the system for good."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
