"""What a reply means: a file, edits or a verdict."""
