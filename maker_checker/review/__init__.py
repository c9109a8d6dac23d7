"""The Checkers: asking them, reading their verdicts and running their checks."""
