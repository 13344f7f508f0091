"""A sentence transformer in ONNX. A text's vector is the mean of its tokens'."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

_MOST_TOKENS = 8192
"""A model that has no limit of its own states an absurd one."""


class SentenceModel:
    def __init__(self, folder: Path, model_file: str) -> None:
        config = json.loads((folder / "tokenizer_config.json").read_bytes())
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(
            min(config.get(key) or _MOST_TOKENS for key in ("model_max_length", "max_length")),
            direction=config.get("truncation_side") or "right",
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Both would keep, for good, the memory that the longest text needed.
        options.enable_mem_pattern = options.enable_cpu_mem_arena = False
        self._session = onnxruntime.InferenceSession(folder / model_file, options, ["CPUExecutionProvider"])
        self._input_names = [each.name for each in self._session.get_inputs()]

    def knows(self, word: str) -> bool:
        return self._tokenizer.token_to_id(word) is not None

    def embed(self, text: str) -> list[float]:
        """A vector of length 1."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: inputs[name] for name in self._input_names})[0][0]
        mean = tokens.mean(axis=0, dtype=np.float64)
        vector: list[float] = (mean / max(np.linalg.norm(mean), 1e-12)).astype(np.float32).tolist()
        return vector
