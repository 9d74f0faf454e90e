"""Models for other runtimes. `program` describes the computation once, and each target only spells it."""
