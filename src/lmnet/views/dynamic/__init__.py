"""The figures of dynamic models."""
