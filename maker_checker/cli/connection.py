"""For test_connection.py: a client that names the cure for each failure, and knows --local."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from ..basics.console import say
from ..basics.keys import load_dotenv
from ..basics.text import first_few
from ..lesson import lesson_of
from ..model import local
from ..model.budget import Meter
from ..model.connection import connected, look_up
from ..model.failures import Failure, part_of
from ..model.tries import Client, Line
from ..run.settling import settle
from ..state import Usage, blank


@contextmanager
def helpful_client(names: dict[str, Any], given: Any) -> Iterator[Client]:
    """`names` are loop.py's. Afterwards it tells what else the server knows."""
    lesson = lesson_of(names)
    load_dotenv()
    options = settle(lesson, vars(given))
    with local.serving(options.model) if options.local else nullcontext(options.base_url) as url:
        sdk = connected(lesson, url)
        line = Line(sdk, Meter(blank(Usage), {}), {"model": options.model}, lambda *_: None)
        url = sdk.sdk_configuration.server_url
        try:
            yield Client(line, "Model", [])
        except Failure as failure:
            listed = look_up(sdk, f"{url}/models?max_price=0", "data") if failure.the_models else []
            if free := [each["id"] for each in listed if each["id"].endswith(":free")]:
                say("\n  ".join(["Free models that are live now, for --model:", *first_few(free)]))
            raise
        finally:
            if daily := part_of(look_up(sdk, f"{url}/key", "data"), "free_model_daily_requests"):
                say(f"Free requests left today: {daily.get('remaining')} of {daily.get('limit')}")
