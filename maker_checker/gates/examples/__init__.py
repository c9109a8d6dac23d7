"""The examples in a task: finding them, running them, and what a failure means."""
