"""The faults that several modules report."""

import loop


class InputError(ValueError):
    """The user must change something first. The message says what."""


class NoFile(Exception):
    """The Maker's reply holds nothing that could be saved. The message tells the Maker why."""


class Unclear(loop.Stop):
    """A Checker gave no verdict. That is its failure, and not the file's."""
