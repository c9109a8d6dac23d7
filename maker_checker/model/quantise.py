"""Shrink a model to about a quarter, one matrix at a time, in the engine's own format (UQFF).

The engine can do this itself, but it holds the whole model at once: 12 GB for the default
one, where this needs 2. A test runs the real engine on what is written here.
"""

import shutil
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (it teaches NumPy the bfloat16 that most models are stored in)
import numpy as np
from huggingface_hub.utils.tqdm import tqdm
from safetensors import safe_open
from safetensors.numpy import save_file

VERSION = {"major": 1, "minor": 2, "patch": 0}
Q8_0, Q4_K = 8, 12  # the numbers of ggml's two formats that are written below
# The table of words is worth more bits than the rest.
FORMATS = {"_proj.weight": Q4_K, "embed_tokens.weight": Q8_0, "lm_head.weight": Q8_0}
ROWS = 512  # of a matrix, worked on at once


def convert(source: Path, target: Path) -> None:
    packed = {f"uqff.version.{part}": np.array(number, "u4") for part, number in VERSION.items()}
    plain = {}
    shards = source.glob("*.safetensors")
    tensors = [(name, shard) for shard in shards for name in safe_open(shard, "np").keys()]  # noqa: SIM118
    for name, shard in tqdm(tensors, "Converting", mininterval=1):
        # The file is opened anew each time, or all that was read of it would stay in memory.
        weights = safe_open(shard, "np").get_tensor(name)
        kinds = [kind for ending, kind in FORMATS.items() if name.endswith(ending)]
        if kinds:
            packed |= entries(name, weights, Q8_0 if weights.shape[1] % 256 else kinds[0])
        else:
            plain[name] = weights
    save_file(packed, target / "model-0.uqff")
    save_file(plain, target / "residual.safetensors")
    for path in source.iterdir():
        if path.suffix in (".json", ".jinja") and "safetensors" not in path.name:
            shutil.copyfile(path, target / path.name)


def entries(name: str, weights: Any, kind: int) -> dict[str, Any]:
    pack = four_bits if kind == Q4_K else eight_bits
    parts = [pack(weights[row : row + ROWS].astype("f4")) for row in range(0, len(weights), ROWS)]
    return {
        name: np.concatenate(parts, axis=None),
        f"{name}.dtype": np.array(kind, "u4"),
        f"{name}.shape": np.array(weights.shape, "u4"),
        f"{name}.format": np.array(0, "u1"),
    }


def steps(values: Any, step: Any, least: int, most: int) -> Any:
    """The whole number of steps that comes nearest to each value, as a byte."""
    return (values / np.maximum(step, 1e-30)).round().clip(least, most).astype("i1").view("u1")


def scaled(values: Any, most: int) -> tuple[Any, Any]:
    """Each row as one step in float16, and its values as numbers of such steps."""
    step = (abs(values).max(1, keepdims=True) / most).astype("f2")
    return step, steps(values, step.astype("f4"), -most, most)


def eight_bits(weights: Any) -> Any:
    """Q8_0: blocks of 32 weights."""
    step, numbers = scaled(weights.reshape(-1, 32), 127)
    return np.hstack([step.view("u1"), numbers])


def four_bits(weights: Any) -> Any:
    """Q4_K: blocks of 8 groups of 32. A weight is its group's scale * number - offset."""
    groups = weights.reshape(-1, 8, 32)
    lowest = groups.min(2).clip(max=0)
    scale_step, scales = scaled((groups.max(2) - lowest) / 15, 63)
    offset_step, offsets = scaled(lowest * -1, 63)
    scale, offset = scale_step.astype("f4") * scales, offset_step.astype("f4") * offsets
    numbers = steps(groups + offset[..., None], scale[..., None], 0, 15)
    # The 16 scales and offsets have 6 bits each, in 12 bytes. Two groups share 32 bytes.
    return np.hstack(
        [
            scale_step.view("u1"),
            offset_step.view("u1"),
            *(each[:, :4] | each[:, 4:] >> 4 << 6 for each in (scales, offsets)),
            scales[:, 4:] & 15 | offsets[:, 4:] << 4,
            (numbers[:, ::2] | numbers[:, 1::2] << 4).reshape(-1, 128),
        ]
    )
