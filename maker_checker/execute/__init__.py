"""The one way to run code: the user's own tools, in a copy of the project, confined."""
