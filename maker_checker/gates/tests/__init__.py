"""The user's tests: running them, and finding out whether a pass is worth anything."""
