"""From the name of a local model to files that the engine can load."""

import os
import shutil
from pathlib import Path

import platformdirs

from ..console import say
from ..errors import InputError
from ..place import PLACE, at
from ..text import digest

WANTED = (".safetensors", ".json", ".jinja")  # weights, settings and a template; never code
SHRINKS_TO = 0.32  # of its size, in the conversion
NAMES = (
    "With --local, --model is OWNER/NAME or OWNER/NAME/FILE.gguf on Hugging Face, "
    "a folder with safetensors files, or a GGUF file."
)
ANOTHER_WAY = "Or name a smaller --model, or leave out --local and use a free key from OpenRouter."


def cache() -> Path:
    folder = os.environ.get("LOOP_CACHE") or platformdirs.user_cache_dir("maker-checker", False)
    return Path(folder).absolute() / "models"


def place_of(name: str) -> Path:
    """Where the model lies when it is ready. That of the user's folder changes with its files."""
    path = at(os.path.expanduser(name)).resolve()
    if os.path.isfile(path):
        return path
    times = sorted((each.name, each.stat().st_mtime) for each in path.glob("*.safetensors"))
    return cache() / f"{path.name}-{digest(f'{path} {times}' if times else name)}"


def prepared(name: str) -> Path:
    """The model as the engine wants it: a GGUF file, or a folder that we have converted."""
    from filelock import FileLock

    target = place_of(name)
    cache().mkdir(parents=True, exist_ok=True)
    with FileLock(cache() / f"{target.name}.lock"):  # another program may be at the same work
        if target.exists():
            return target
        import huggingface_hub as hub

        if PLACE.get().quiet:
            hub.utils.disable_progress_bars()
        source = at(os.path.expanduser(name))
        if not source.exists():
            source = downloaded(name)
        if source.is_file():
            return source
        convert(source, target)
    return target


def downloaded(name: str) -> Path:
    """A GGUF file or a model's folder, in the cache that Hugging Face's programs share."""
    import huggingface_hub as hub

    hub.logging.set_verbosity_error()
    parts = name.split("/", 2)
    repo, files = "/".join(parts[:2]), parts[2:]
    if files and isinstance(found := hub.try_to_load_from_cache(repo, files[0]), str):
        return Path(found)
    files = files or [f for f in hub.list_repo_files(repo) if f.endswith(WANTED) and "/" not in f]
    if not any(file.endswith((".safetensors", ".gguf")) for file in files):
        raise InputError(f"{name} has no weights that can be used. {NAMES}")
    plan = [hub.hf_hub_download(repo, file, dry_run=True) for file in files]
    missing = sum(each.file_size or 0 for each in plan if each.will_download)
    size = sum(each.file_size or 0 for each in plan)
    converted = 0 if name.endswith(".gguf") else size * SHRINKS_TO
    check_memory(converted or size)
    folder = Path(hub.constants.HF_HUB_CACHE)
    check_disk(folder, missing + converted)
    if missing:
        say(f"Downloading {name}, once: {gigabytes(missing)} into {folder}")
    paths = [Path(hub.hf_hub_download(repo, file)) for file in files]
    return paths[0].parent if converted else paths[0]


def convert(source: Path, target: Path) -> None:
    """The target appears whole or not at all, so a conversion that was killed starts again."""
    from . import quantise

    size = size_of(source, "*.safetensors") * SHRINKS_TO
    if not size:
        raise InputError(f"{source} has no weights that can be used. {NAMES}")
    check_memory(size)
    check_disk(cache(), size)
    say(f"Converting the model, once: {gigabytes(size)} into {target}")
    partial = Path(f"{target}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    quantise.convert(source, partial)
    partial.rename(target)


def size_of(path: Path, pattern: str) -> int:
    return sum(each.stat().st_size for each in ([path] if path.is_file() else path.glob(pattern)))


def check_memory(size: float) -> None:
    """The engine holds weights of this size twice: as stored, and laid out for the processor."""
    import psutil

    needed = 2.2 * size + 4e8
    free = psutil.virtual_memory().available + psutil.swap_memory().free
    refuse_without("memory", needed, free, "Close other programs.")


def check_disk(folder: Path, needed: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    cure = "Make room, or set HF_HOME and LOOP_CACHE to folders on another disk."
    refuse_without(f"disk in {folder}", needed, shutil.disk_usage(folder).free, cure)


def refuse_without(what: str, needed: float, free: float, cure: str) -> None:
    if needed > free:
        lack = (
            f"The local model needs {gigabytes(needed)} of {what}, and {gigabytes(free)} is free."
        )
        raise InputError(f"{lack}\n{cure} {ANOTHER_WAY}")


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"
