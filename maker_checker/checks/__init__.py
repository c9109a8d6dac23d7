"""The checks that cost no request, and the stop rules."""
