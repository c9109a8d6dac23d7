"""Runs Python that nobody has vouched for. It knows nothing of the loop."""
