"""Every check is a pytest file: the task's examples, a model's tests, and those that are kept."""
