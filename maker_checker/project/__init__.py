"""The user's files: read as they were saved, lent to tests, and never lost."""
