"""The way into and out of a run: opening, resuming, storing and ending it."""
