"""Figures, the report and the explorer. Each figure is built once, as a `Chart`, and serves all three."""
