"""The stand-in is published as bfloat16 safetensors. llama.cpp needs it as GGUF."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from pillion.core.safetensors import read_tensors

_QUANTISATION = gguf.GGMLQuantizationType.Q8_0


def convert(source: Path, target: Path, report: Callable[[float], None]) -> None:
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    _describe_shape(writer, config)
    _describe_tokenizer(writer, source)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, weights, share in read_tensors(source / "model.safetensors"):
        if heads := rotated_heads.get(name.split(".")[-2]):
            weights = _interleave_halves(weights, heads)
        gguf_name = names.get_name(name, try_suffixes=(".weight",))
        if gguf_name is None:
            raise ValueError(f"unknown tensor {name}")
        if weights.ndim == 1:
            writer.add_tensor(gguf_name, weights)
        else:
            writer.add_tensor(gguf_name, gguf.quantize(weights, _QUANTISATION), raw_dtype=_QUANTISATION)
        report(share)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    setters: dict[str, Callable[[Any], None]] = {
        "max_position_embeddings": writer.add_context_length,
        "hidden_size": writer.add_embedding_length,
        "num_hidden_layers": writer.add_block_count,
        "intermediate_size": writer.add_feed_forward_length,
        "num_attention_heads": writer.add_head_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rope_theta": writer.add_rope_freq_base,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
    }
    for key, add in setters.items():
        add(config[key])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)


def _describe_tokenizer(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    controls = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
    ids = range(len(by_id))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in ids])
    writer.add_token_types([gguf.TokenType.CONTROL if number in controls else gguf.TokenType.NORMAL for number in ids])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)
    writer.add_add_bos_token(False)


def _interleave_halves(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers rotates each head's first half against its second; llama.cpp rotates neighbouring rows."""
    rows, columns = weights.shape
    return weights.reshape(heads, 2, rows // heads // 2, columns).transpose(0, 2, 1, 3).reshape(rows, columns)
