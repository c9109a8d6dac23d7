"""Shrink a model to four bits a weight, one matrix at a time, in the engine's format (UQFF).

The engine can do this itself, but it holds the whole model at once: 12 GB for the default
one, where this needs 2. A test runs the real engine on what is written here.
"""

import shutil
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (it teaches NumPy the bfloat16 that most models are stored in)
import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from .progress import Bar

VERSION = {"major": 1, "minor": 2, "patch": 0}
MATRICES = ("_proj.weight", "embed_tokens.weight", "lm_head.weight")
Q4_K = 12  # the number of that format in ggml
BLOCK = 256  # weights; a matrix whose rows are not whole blocks stays as it is
ROWS = 128  # worked on at once
opened: Any = safe_open  # it has no types


def convert(source: Path, target: Path) -> None:
    packed = {f"uqff.version.{part}": np.array(number, "u4") for part, number in VERSION.items()}
    plain = {}
    names_in = {shard: opened(shard, "np").keys() for shard in source.glob("*.safetensors")}
    tensors = [(name, shard) for shard, names in names_in.items() for name in names]
    for name, shard in Bar(tensors, "Converting"):
        # The file is opened anew each time, or all that was read of it would stay in memory.
        weights = opened(shard, "np").get_tensor(name)
        if name.endswith(MATRICES) and weights.shape[1] % BLOCK == 0:
            parts = [four_bits(weights[row : row + ROWS]) for row in range(0, len(weights), ROWS)]
            packed[name] = np.concatenate(parts, axis=None)
            packed[f"{name}.dtype"] = np.array(Q4_K, "u4")
            packed[f"{name}.shape"] = np.array(weights.shape, "u4")
            packed[f"{name}.format"] = np.array(0, "u1")
        else:
            plain[name] = weights
    save_file(packed, target / "model-0.uqff")
    save_file(plain, target / "residual.safetensors")
    for path in source.iterdir():
        if path.suffix in (".json", ".jinja") and "safetensors" not in path.name:
            shutil.copyfile(path, target / path.name)


def four_bits(weights: Any) -> Any:
    """Q4_K: a block is 8 groups of 32. A weight is its group's scale * number - offset."""
    groups = weights.astype("f4").reshape(-1, 8, 32)
    depth = abs(groups.min(2).clip(max=0))
    scale_step, scales, scale = six_bits((groups.max(2) + depth) / 15)
    offset_step, offsets, offset = six_bits(depth)
    numbers = steps(groups + offset, scale, 15)
    return np.hstack(
        [
            scale_step,
            offset_step,
            # The 8 scales and the 8 offsets share 12 bytes, and two groups share 32.
            *(each[:, :4] | each[:, 4:] >> 4 << 6 for each in (scales, offsets)),
            scales[:, 4:] & 15 | offsets[:, 4:] << 4,
            (numbers[:, ::2] | numbers[:, 1::2] << 4).reshape(-1, 128),
        ]
    )


def six_bits(values: Any) -> tuple[Any, Any, Any]:
    """For each row a step in float16, each value as a number of steps, and what that comes to."""
    stored = (values.max(1, keepdims=True) / 63).astype("f2")
    step = stored.astype("f4")
    numbers = steps(values, step, 63)
    return stored.view("u1"), numbers, (step * numbers)[..., None]


def steps(values: Any, step: Any, most: int) -> Any:
    return (values / step.clip(1e-30)).round().clip(0, most).astype("u1")
