"""Reads a model's weights. The safetensors library cannot give numpy a bfloat16."""

import json
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray


def read_tensors(path: Path) -> Iterator[tuple[str, NDArray[np.float32], float]]:
    """Each tensor of floats, with the share of the file that is done."""
    with open(path, "rb") as file:
        index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        index.pop("__metadata__", None)
        data_start = file.tell()
        for number, (name, entry) in enumerate(index.items(), 1):
            if entry["dtype"] in ("BF16", "F16", "F32"):
                start, end = entry["data_offsets"]
                file.seek(data_start + start)
                raw = np.frombuffer(file.read(end - start), np.uint8)
                weights = gguf.dequantize(raw, gguf.GGMLQuantizationType[entry["dtype"]])
                yield name, weights.reshape(entry["shape"]), number / len(index)
