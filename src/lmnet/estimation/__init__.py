"""Parameters for a given structure."""
