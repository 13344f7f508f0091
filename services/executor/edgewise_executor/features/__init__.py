"""The routes and background work. Each feature uses the engine, which knows none of them."""
