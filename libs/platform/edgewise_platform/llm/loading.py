import asyncio
import importlib

_loaded: set[str] = set()


async def load(module: str) -> None:
    """Imports a module in a thread. An SDK takes about a second, for which the event loop must not stop."""
    if module not in _loaded:
        await asyncio.to_thread(importlib.import_module, module)
        _loaded.add(module)
