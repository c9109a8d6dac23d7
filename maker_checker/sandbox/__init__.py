"""The examples in a task, and the sandbox that runs them."""
