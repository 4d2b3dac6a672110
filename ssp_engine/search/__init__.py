"""SSP out of core: the active stack, strategies, routing and checkpoints."""
