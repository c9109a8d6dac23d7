"""The command line: its flags, and the questions that it asks on a terminal."""
