"""The faults that several modules report."""


class InputError(ValueError):
    """The user must change something first. The message says what."""


class NoFile(Exception):
    """The Maker's reply holds nothing that could be saved. The message tells the Maker why."""


class Stop(RuntimeError):
    """The run is saved, and ends with this status and this message."""

    status = "error"


class Unclear(Stop):
    """Some Checkers gave no verdict. That is their failure, and not the file's."""

    def __init__(self, message: str, roles: list[str]) -> None:
        super().__init__(message)
        self.roles = roles  # as role_of gives them; --resume asks these again
