"""The embedding model is a BERT with a SentencePiece tokenizer, in safetensors. llama.cpp needs it as GGUF."""

import base64
import json
from pathlib import Path
from typing import Any

import gguf

from pillion.core.safetensors import read_tensors

_QUANTISATION = gguf.GGMLQuantizationType.Q8_0
_WORDS = "embeddings.word_embeddings.weight"


def convert(source: Path, target: Path) -> None:
    config, tokenizer = (json.loads((source / name).read_bytes()) for name in ("config.json", "tokenizer.json"))
    writer = gguf.GGUFWriter(target, "bert")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    _describe_shape(writer, config)
    _describe_tokenizer(writer, tokenizer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, weights, _ in read_tensors(source / "model.safetensors"):
        gguf_name = None if name.startswith("pooler.") else names.get_name(name, try_suffixes=(".weight", ".bias"))
        if gguf_name is None:
            continue
        if name == _WORDS:
            # It has rows to spare, which llama.cpp refuses.
            weights = weights[: len(tokenizer["model"]["vocab"])]
        if weights.ndim == 1 or (name.startswith("embeddings.") and name != _WORDS):
            writer.add_tensor(gguf_name, weights)
        else:
            writer.add_tensor(gguf_name, gguf.quantize(weights, _QUANTISATION), raw_dtype=_QUANTISATION)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_causal_attention(False)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)


def _describe_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any]) -> None:
    tokens, scores = zip(*tokenizer["model"]["vocab"], strict=True)
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    types = dict.fromkeys(special, gguf.TokenType.CONTROL) | {"<unk>": gguf.TokenType.UNKNOWN}
    # llama.cpp knows SentencePiece's unigram model under T5's name.
    writer.add_tokenizer_model("t5")
    writer.add_tokenizer_pre("default")
    writer.add_token_list(tokens)
    writer.add_token_scores(scores)
    writer.add_token_types([types.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_precompiled_charsmap(base64.b64decode(tokenizer["normalizer"]["precompiled_charsmap"]))
    writer.add_add_space_prefix(True)
    writer.add_remove_extra_whitespaces(True)
    writer.add_bos_token_id(special["<s>"])
    writer.add_eos_token_id(special["</s>"])
    writer.add_pad_token_id(special["<pad>"])
    writer.add_unk_token_id(special["<unk>"])
    writer.add_add_bos_token(True)
    writer.add_add_eos_token(True)
