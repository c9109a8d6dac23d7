"""The checks that cost no request."""
