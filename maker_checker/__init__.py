"""What loop.py gains when this folder stands beside it. Every module here is private."""
