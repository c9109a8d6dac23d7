"""The two faults that any module may report."""


class InputError(ValueError):
    """The user must change something first. The message says what."""


class NoFile(Exception):
    """The Maker's reply holds nothing that could be saved. The message tells the Maker why."""
