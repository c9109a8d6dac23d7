"""The faults that several modules report."""


class InputError(ValueError):
    """The user must change something first. The message says what."""


class NoFile(Exception):
    """The Maker's reply holds nothing that could be saved. The message tells the Maker why."""


class Stop(RuntimeError):
    """The run is saved, and ends with this status and this message."""

    status = "error"


class Unclear(Stop):
    """A Checker gave no verdict. That is its failure, and not the file's."""
