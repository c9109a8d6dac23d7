"""How a run can be cut short: by a signal, a full disk, or a mistake in an edit."""

import errno
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

from ..basics.console import complain
from ..basics.errors import InputError, Stop

NEEDED = "chardet detect_secrets dotenv filelock platformdirs psutil pyflakes rapidfuzz"
DISK_ERRORS = "ENOSPC EDQUOT EROFS EFBIG EIO EACCES EPERM EEXIST EISDIR ENOTDIR ENAMETOOLONG ELOOP"
SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


def ending_for(cause: BaseException, lessons_stop: type = Stop) -> tuple[str, str]:
    """A status and a reason. What is nobody's input and no disk's fault shows its traceback."""
    if isinstance(cause, (Stop, InputError, lessons_stop)):
        return getattr(cause, "status", "error"), str(cause)
    if isinstance(cause, KeyboardInterrupt):
        return "interrupted", "Stopped by Ctrl-C or a signal."
    if isinstance(cause, ModuleNotFoundError) and str(cause.name) in NEEDED.split():
        return "error", f"{cause}. Run: python -m pip install -r requirements.txt"
    if isinstance(cause, OSError) and errno.errorcode.get(cause.errno or 0) in DISK_ERRORS.split():
        advice = "Free some disk space, or check the folder's permissions."
        return "error", f"A file could not be written: {cause}\n{advice}"
    complain("".join(traceback.format_exception(cause)).rstrip())
    advice = "If you have edited loop.py, the traceback shows where; if not, please report it."
    return "error", f"A mistake in the code: {cause!r}\n{advice}"


@contextmanager
def interruptible() -> Iterator[SimpleNamespace]:
    """Treat SIGTERM and a closed terminal like Ctrl-C, except while `held` is set."""
    signals = SimpleNamespace(held=False, came=False)

    def interrupt(*_: object) -> None:
        if not signals.held:
            signals.came = True
            raise KeyboardInterrupt

    with ExitStack() as cleanup:
        if threading.current_thread() is threading.main_thread():  # signals go to no other
            for each in signal.Signals:
                nohup = each.name == "SIGHUP" and signal.getsignal(each) == signal.SIG_IGN
                if each.name in SIGNALS and not nohup:
                    cleanup.callback(signal.signal, each, signal.signal(each, interrupt))
        try:
            yield signals
        except Exception:
            if signals.came:  # a signal that lands in an import can come out as any error
                raise KeyboardInterrupt from None
            raise
