"""How a run can be cut short: by a signal, a full disk, or a mistake in an edit."""

import _thread
import contextlib
import errno
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import loop

from ..console import complain
from ..errors import InputError

NEEDED = ("chardet", "pyflakes", "rapidfuzz")
DISK_ERRORS = ("ENOSPC", "EDQUOT", "EROFS", "EFBIG", "EIO", "EACCES", "EPERM")


def ending_for(cause: BaseException) -> tuple[str, str]:
    """A status and a reason. What is nobody's input and no disk's fault shows its traceback."""
    if isinstance(cause, loop.Stop):
        return getattr(cause, "status", "error"), str(cause)
    if isinstance(cause, KeyboardInterrupt):
        return "interrupted", "Stopped by Ctrl-C or a signal."
    if isinstance(cause, InputError):
        return "error", str(cause)
    if isinstance(cause, ModuleNotFoundError) and cause.name in NEEDED:
        return "error", f"{cause}. Run: python -m pip install -r requirements.txt"
    if isinstance(cause, OSError) and is_the_disks(cause):
        advice = "Free some disk space, or check the folder's permissions."
        return "error", f"A file could not be written: {cause}\n{advice}"
    complain("".join(traceback.format_exception(cause)).rstrip())
    advice = "If you have edited loop.py, the traceback shows where; if not, please report it."
    return "error", f"A mistake in the code: {cause!r}\n{advice}"


def is_the_disks(error: OSError) -> bool:
    modules = [
        str(frame.f_globals.get("__name__")).partition(".")[0]
        for frame, _ in traceback.walk_tb(error.__traceback__)
    ]
    raised_in = [module for module in modules if module not in sys.stdlib_module_names][-1:]
    return errno.errorcode.get(error.errno or 0) in DISK_ERRORS or raised_in == ["maker_checker"]


@contextlib.contextmanager
def interruptible() -> Iterator[Callable[[bool], None]]:
    """Treat SIGTERM and a closed terminal like Ctrl-C. Yields a switch to hold them off."""
    held = False

    def hold(now: bool) -> None:
        nonlocal held
        held = now

    def interrupt(*_: object) -> None:
        if not held:
            hold(True)
            raise KeyboardInterrupt

    def raise_again(lost: Any, otherwise: Callable[[Any], object] = sys.unraisablehook) -> None:
        """Python drops what is raised in a finaliser, and a signal can land in one."""
        if isinstance(lost.exc_value, KeyboardInterrupt):
            hold(False)
            _thread.start_new_thread(_thread.interrupt_main, ())
        else:
            otherwise(lost)

    if threading.current_thread() is not threading.main_thread():  # signals go to no other
        yield hold
        return
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
        sys.unraisablehook = raise_again
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
            number = getattr(signal, name, None)
            nohup = name == "SIGHUP" and number and signal.getsignal(number) == signal.SIG_IGN
            if number and not nohup:
                cleanup.callback(signal.signal, number, signal.signal(number, interrupt))
        yield hold
