"""What a command finds in the copy, which depends on how far it is trusted.

Your own --test, unconfined, gets what it gets by hand. All else gets stand-ins for secrets.
"""

from os.path import isfile
from pathlib import Path

from ..basics.place import at
from ..project.inputs import real_path
from ..project.values import dotenv_for_the_copy, is_dotenv, secrets_in_use, values_in
from . import contents
from .contents import Contents, Item, is_secret


class Supplies:
    """`named` are the options' files, and `mentioned` those in the task or in a command."""

    def __init__(self, named: list[str], mentioned: list[str], has_tests: bool) -> None:
        self.folder = at().resolve()
        repository = contents.repository_of(self.folder)
        self.top, self.needs_git = repository or self.folder, repository and has_tests
        self.is_whole = (repository or has_tests) and not contents.is_catch_all(self.top)
        self.named = list(map(real_path, named))
        self.mentioned = [x for x in map(real_path, mentioned) if x.is_relative_to(self.top)]
        self.mentioned += [above / ".env" for above in self.top.parents]  # load_dotenv looks there
        self.large: set[str] = set()
        self.secrets = secrets_in_use(named)  # to be hidden
        self.withheld: dict[str, str] = {}  # by path: what was done to it

    def users_files(self) -> Contents:
        """They are looked at again before each command."""
        found: Contents = {}
        if self.is_whole:
            found.update(contents.whole_project(str(self.top), self.named, self.large))
        for folder in {self.folder, *(path.parent for path in self.named)}:
            if not (self.is_whole and folder.is_relative_to(self.top)):
                found.update(contents.sources_beside(folder))
        files = map(str, filter(isfile, self.named + self.mentioned))
        return found | {path: contents.item_at(path) for path in files}

    def take_secrets_out(self, found: Contents, is_trusted: bool) -> None:
        """A file of secrets that an option names is the user's own choice, and stays."""
        self.withheld = {path: "read-only" for path, x in found.items() if x.kind == "shared"}
        for path in list(filter(isfile, filter(is_secret, found))):
            self.secrets |= values_in(path)
            if Path(path) in self.named:
                continue
            if is_dotenv(path):
                found[path] = Item("draft", data=dotenv_for_the_copy(path, is_trusted))
                self.withheld[path] = "stand-ins for its secrets"
            elif not is_trusted:
                del found[path]
                self.withheld[path] = "left out"
