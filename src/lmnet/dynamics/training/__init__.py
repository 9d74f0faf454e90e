"""Training through the simulation, on standardised signals."""
