"""Downloads a SmolLM2 model and writes it for llama.cpp, whose own converter conda-forge lacks.

Usage: python to-gguf.py HuggingFaceTB/SmolLM2-360M-Instruct model.gguf
Needs: pip install gguf huggingface_hub
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

name, target = sys.argv[1:]
folder = Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))
config, tokenizer, chat = (
    json.loads((folder / f"{part}.json").read_text())
    for part in ("config", "tokenizer", "tokenizer_config")
)
heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

out = gguf.GGUFWriter(target, "llama")
out.add_name(name)
out.add_block_count(config["num_hidden_layers"])
out.add_context_length(config["max_position_embeddings"])
out.add_embedding_length(config["hidden_size"])
out.add_feed_forward_length(config["intermediate_size"])
out.add_head_count(heads["q_proj"])
out.add_head_count_kv(heads["k_proj"])
out.add_layer_norm_rms_eps(config["rms_norm_eps"])
out.add_rope_freq_base(config["rope_theta"])

vocabulary = tokenizer["model"]["vocab"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = {token["content"] for token in tokenizer["added_tokens"]}
out.add_tokenizer_model("gpt2")
out.add_tokenizer_pre("smollm")
out.add_token_list(tokens)
out.add_token_types([gguf.TokenType["CONTROL" if t in special else "NORMAL"] for t in tokens])
out.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
out.add_bos_token_id(config["bos_token_id"])
out.add_eos_token_id(config["eos_token_id"])
out.add_add_bos_token(False)
out.add_chat_template(chat["chat_template"])

# A safetensors file is the length of its header, the header in JSON, and the numbers.
raw = np.memmap(folder / "model.safetensors", mode="r")
start = 8 + int(raw[:8].view("<u8")[0])
header = json.loads(raw[8:start].tobytes())
header.pop("__metadata__", None)
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])

for key, entry in header.items():
    assert entry["dtype"] == "BF16", f"{key} is {entry['dtype']}"
    first, last = (start + offset for offset in entry["data_offsets"])
    # A bfloat16 is the upper half of a float32.
    weights = (raw[first:last].view("<u2").astype("<u4") << 16).view("<f4").reshape(entry["shape"])

    # llama.cpp rotates neighbouring rows of a head, and these weights pair its two halves.
    if count := heads.get(key.split(".")[-2]):
        weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)

    kind = gguf.GGMLQuantizationType["F32" if weights.ndim == 1 else "Q8_0"]
    tensor = names.get_name(key, try_suffixes=(".weight",))
    out.add_tensor(tensor, gguf.quants.quantize(np.asarray(weights), kind), raw_dtype=kind)

out.write_header_to_file()
out.write_kv_data_to_file()
out.write_tensors_to_file()
out.close()
