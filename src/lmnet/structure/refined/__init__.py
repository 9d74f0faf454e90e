"""The refined tree: gates, local models and input warps fitted together, under priors that the evidence sets."""
