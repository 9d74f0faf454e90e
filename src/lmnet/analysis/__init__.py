"""Questions to a fitted model, whichever way it was trained."""
