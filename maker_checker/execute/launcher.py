"""A program of its own, which confines one command, watches it, and ends all that it started.

It reads its plan from standard input, and stops the command when that input closes. The input
closes however the loop ends, so not even `kill -9` leaves a command running.
"""

import ctypes
import errno
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
import types
from collections.abc import Callable
from contextlib import suppress
from os.path import dirname, exists, isdir
from pathlib import Path
from typing import Any

Plan = dict[str, Any]  # what runner.py sends: the command, and all that it may do

MOST_PROCESSES = 500  # and together they may have half of the machine's memory
MOST_DATA, LARGEST_FILE = 4 << 30, 1 << 30  # bytes, for each process in the sandbox
NOT_ON_THE_NETWORK = getattr(errno, "ENONET", 0)  # only Linux has it, or needs it
ADOPT_ORPHANS = 36  # Linux's PR_SET_CHILD_SUBREAPER
USERS_MOUNTS_AND_NETWORK = 0x50020000  # the kinds of namespace, for unshare
SET_INTERFACE_FLAGS, BIND, MOUNT_SETATTR, RECURSIVE = 0x8914, 0x1000, 442, 0x8000
INTERNET = (2, 10, 16)  # IPv4, IPv6, and the list of interfaces: the sockets that a namespace holds
# The calls that change a mode, an owner or a date. An old libseccomp has no name for the last.
METADATA = """chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat
    setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"""
FCHMODAT2 = 452
NOT_INSTALLED = "it needs nono-py and pyseccomp, which install on Python 3.10 to 3.14"
# What nono leaves out on macOS: multiprocessing needs the first two, and most tools the third.
MACOS_RULES = [
    "(allow ipc-posix-sem)",
    "(allow signal (target same-sandbox))",
    "(allow file-read-metadata)",
]

if sys.platform != "win32":
    import fcntl
    import resource

    def enter_a_namespace() -> None:
        """It has a localhost of its own, and there all is read-only but for our private folder."""
        libc, ours = ctypes.CDLL(None), [dirname(os.getcwdb()), b"/dev/shm"]
        user, group = (f"{each} {each} 1" for each in (os.getuid(), os.getgid()))
        failed = libc.unshare(USERS_MOUNTS_AND_NETWORK)
        for name, text in {"setgroups": "deny", "uid_map": user, "gid_map": group}.items():
            Path("/proc/self", name).write_text(text)
        fcntl.ioctl(socket.socket(), SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", 1))
        for path in ours:
            failed |= libc.mount(path, path, None, BIND, None)
        for path in (b"/", *ours):
            flags = struct.pack("4Q", path == b"/", path != b"/", 0, 0)  # to set, and to clear
            failed |= libc.syscall(MOUNT_SETATTR, -1, path, RECURSIVE, flags, ctypes.c_size_t(32))
        if failed:
            raise OSError("no namespace")

    def confine(plan: Plan) -> None:
        """There is no way back for this process, or for any that it starts."""
        # This part of nono is not needed, and takes longer to load than most commands to run.
        sys.modules["nono_py.audit"] = types.ModuleType("audit")
        import nono_py

        is_private = sys.platform == "linux" and plan["confinement"] == "private"
        rules, modes = nono_py.CapabilitySet(), nono_py.AccessMode
        for paths, mode in ((plan["readable"], modes.READ), (plan["writable"], modes.READ_WRITE)):
            for path in filter(exists, paths):
                (rules.allow_path if isdir(path) else rules.allow_file)(path, mode)
        if is_private:
            enter_a_namespace()
        else:
            rules.block_network()
        if sys.platform == "linux":
            import pyseccomp

            nono_py.apply_seccomp(rules)
            close_gaps(pyseccomp, is_private, plan["may_chmod"], nono_py.detect_abi().has_truncate)
            # Root keeps none of its powers. The first number is the version of this call.
            ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522), bytes(24))
        else:
            for rule in MACOS_RULES:
                rules.platform_rule(rule)
            nono_py.apply(rules)
        limits = {resource.RLIMIT_DATA: MOST_DATA, resource.RLIMIT_FSIZE: LARGEST_FILE}
        for limit, most in limits.items():
            with suppress(ValueError, OSError):  # it is lower already
                resource.setrlimit(limit, (most, most))

    def close_gaps(seccomp: Any, is_private: bool, may_chmod: bool, guards_truncate: bool) -> None:
        """Landlock lets Unix sockets by. A joined pair, as asyncio needs, can reach no other."""
        # The error is a rare one, so that refusals.py can know it in any language.
        rules, refuse = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.ERRNO(NOT_ON_THE_NETWORK)
        rules.add_rule(refuse, "socket", seccomp.Arg(0, seccomp.GT, 16))
        for family in range(17):
            if not (is_private and family in INTERNET):
                rules.add_rule(refuse, "socket", seccomp.Arg(0, seccomp.EQ, family))
        # seccomp cannot tell one path from another, so these do nothing, even in the copy.
        for call in () if is_private or may_chmod else (*METADATA.split(), FCHMODAT2):
            rules.add_rule(seccomp.ERRNO(0), call)
        datagrams = seccomp.Arg(1, seccomp.MASKED_EQ, socket.SOCK_DGRAM, socket.SOCK_DGRAM)
        rules.add_rule(refuse, "socketpair", datagrams)
        rules.add_rule(refuse, "io_uring_setup")
        if not guards_truncate:  # before Linux 6.2
            rules.add_rule(seccomp.ERRNO(errno.EACCES), "truncate")
        rules.load()

    def confine_and_probe(plan: Plan) -> None:
        """Try the ways out, on a file and two sockets that were made for that just before."""
        with open("problem", "w") as problem:
            try:
                Path("bait").write_text("bait")
                Path("socket").unlink(missing_ok=True)
                port = socket.create_server(("127.0.0.1", 0))
                local = socket.create_server("socket", family=socket.AF_UNIX)
                ways: dict[str, Callable[[], object]] = {
                    "read a file": Path("bait").read_text,
                    "write a file": lambda: Path("bait").write_text(""),
                    "empty a file": lambda: os.truncate("bait", 0),
                    "reach the network": lambda: socket.create_connection(port.getsockname()),
                    "reach a socket": lambda: socket.socket(local.family).connect("socket"),
                }
                confine(plan)
                for way, attempt in ways.items():
                    with suppress(OSError):
                        attempt()
                        raise RuntimeError(f"confined code could still {way} outside")
            except Exception as error:
                problem.write(
                    NOT_INSTALLED if isinstance(error, ImportError) else str(error) or "?"
                )
                raise
        os.chdir(plan["folder"])

    def end_all(group: int) -> None:
        """On Linux even a daemon stays among our offspring, because we adopt every orphan."""
        with suppress(ChildProcessError):  # which says that none is left
            for _ in range(200):  # some may not be ours to end, as under sudo
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
                for target in [-group, *(each.pid for each in offspring())]:
                    kill(target)
                time.sleep(0.01)
        kill(-group)

    def kill(target: int) -> None:
        with suppress(OSError):
            os.kill(target, signal.SIGKILL)


def start(plan: Plan) -> subprocess.Popen[bytes]:
    before = None
    if sys.platform != "win32" and plan["confinement"]:
        before = lambda: confine_and_probe(plan)  # noqa: E731
    return subprocess.Popen(
        plan["command"],
        shell=isinstance(plan["command"], str),
        env=plan["environment"],
        cwd=None if before else plan["folder"],
        stdin=subprocess.DEVNULL,
        start_new_session=True,  # so it has no terminal
        preexec_fn=before,
    )


def offspring() -> list[Any]:
    import psutil  # most commands are over before it is needed

    return psutil.Process().children(recursive=True)


def takes_too_much() -> bool:
    import psutil

    with suppress(psutil.Error):
        sizes = [each.memory_info().rss for each in offspring()]
        return len(sizes) > MOST_PROCESSES or 2 * sum(sizes) > int(psutil.virtual_memory().total)
    return False


def watch(process: subprocess.Popen[bytes]) -> None:
    """Return when the command ends, takes too much, or the loop no longer waits for it."""
    over = threading.Event()

    def wait_for(event: Callable[[], object]) -> None:
        event()
        over.set()

    for event in (process.wait, lambda: os.read(0, 1)):
        threading.Thread(target=wait_for, args=[event], daemon=True).start()
    while not over.wait(0.25):
        if takes_too_much():
            os.write(1, b"\nIt was ended for taking too much memory, or too many processes.\n")
            return


def main() -> None:
    plan = json.loads(input())
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(ADOPT_ORPHANS, 1, 0, 0, 0)
    if sys.platform == "win32":  # a job holds this process and all that it starts
        kernel = ctypes.WinDLL("kernel32")
        job = kernel.CreateJobObjectW(None, None)
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))
    try:
        process = start(plan)
    except OSError as error:
        print(f"{plan['command'][0]}: {error.strerror}")
        sys.exit(127)  # as a shell says that there is no such program
    try:
        watch(process)
    finally:
        code = 1 if process.returncode is None else process.returncode
        if sys.platform == "win32":
            kernel.TerminateJobObject(job, code)
        else:
            end_all(process.pid)
    os._exit(128 - code if code < 0 else code)  # a signal is told as a shell tells it


if __name__ == "__main__":
    main()
