"""A progress bar for the download and the conversion of a local model."""

from typing import Any

from huggingface_hub.utils.tqdm import tqdm

from ..basics.place import PLACE


class Bar(tqdm):
    """The hub's own shows nothing off a terminal, such as in an editor's console."""

    def __init__(self, *items: Any, **settings: Any) -> None:
        begin: Any = super().__init__
        begin(*items, **settings | {"disable": PLACE.get().quiet, "mininterval": 1})
