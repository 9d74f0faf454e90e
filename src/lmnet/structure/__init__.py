"""Finding structure: one growth loop, and a module for each method."""
