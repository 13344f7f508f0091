"""What an author leaves on a real canvas: references, positions, and the order of adding the nodes.

Where one of these is absent, its features are not numbers.
"""

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, Features, closure, floats, ranks
from edgewise_reasoner.ranking.sketch import Sketch

_SPACING = 300
"""About how many pixels an editor leaves from one node to the next."""


def drawing_features(sketch: Sketch) -> Features:
    return _references(sketch) | _positions(sketch) | _turns(sketch)


def _references(sketch: Sketch) -> Features:
    reads = sketch.reads
    needs = closure(reads)
    nearest = reads * (needs @ needs == 0)
    pairs = {
        "reads": reads,
        "needs": needs,
        "is needed by": needs.T,
        "needs directly": nearest,
        "read in common": reads.T @ reads,
        "reader in common": reads @ reads.T,
    }
    nodes = {
        "sources read": reads.sum(0),
        "readers": reads.sum(1),
        "direct needs": nearest.sum(0),
        "directly needed by": nearest.sum(1),
        "share that reads": np.full(len(sketch), reads.any(0).mean()),
    }
    return Features(pairs, nodes)


def _positions(sketch: Sketch) -> Features:
    offsets = (sketch.positions[None] - sketch.positions[:, None]) / _SPACING
    right, down = offsets[..., 0], offsets[..., 1]
    # Most canvases flow to the right, and flowcharts flow down.
    ways = {"right": _cost(right, down), "down": _cost(down, right), "any": np.hypot(right, down)}
    pairs = {"rightward": right, "downward": down, "level": abs(down)}
    for name, cost in ways.items():
        rivals = np.where(sketch.allowed & np.isfinite(cost), cost, np.inf)
        pairs |= {
            f"{name}, place among sources": ranks(rivals, 0) + cost * 0,
            f"{name}, place among targets": ranks(rivals, 1) + cost * 0,
            f"{name}, beyond the nearest": cost / (rivals.min(0) + 0.1),
        }
    starts = sketch.positions[sketch.is_origin > 0]
    away = sketch.positions - (starts[0] if len(starts) else np.nan)
    upright = np.abs(np.nan_to_num(away)).sum(0) + 1
    return Features(pairs, {"flows down": np.full(len(sketch), upright[1] / upright[0]) + away[:, 0] * 0})


def _cost(along: Array, across: Array) -> Array:
    return floats(np.where(along > 0, along, 3 - 2 * along) + abs(across))


def _turns(sketch: Sketch) -> Features:
    turns, size = sketch.turns, len(sketch)
    later = turns[None] - turns[:, None]
    agrees = np.sign(later)[sketch.reads > 0]
    nodes = {
        "turn": turns / size,
        "references follow the turns": np.full(size, agrees.sum() / (len(agrees) + 1)),
    }
    return Features({"turns later": later}, nodes)
