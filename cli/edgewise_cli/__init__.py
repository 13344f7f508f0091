"""The `edgewise` command: the only place that wires the parts together."""

import gc

# By default each few hundred new objects start a collection that, ever more often, walks all of them. That
# would slow the imports, and make the save of a large canvas more than linear.
# The second generation is collected often, so that each pause is short.
gc.set_threshold(50_000, 1, 50)
