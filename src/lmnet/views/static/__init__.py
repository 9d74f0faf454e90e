"""The figures of static models."""
