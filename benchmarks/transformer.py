"""all-MiniLM-L6-v2 as a real transformer: the baseline that OAK and Oka rank with. Needs onnxruntime."""

import hashlib
import tempfile
from pathlib import Path

import numpy as np

MAX_TOKENS = 256  # what sentence-transformers gives this model
BATCH = 16
CACHE = Path(tempfile.gettempdir(), "oakgit-eval")


def encode(texts: list[str]) -> np.ndarray:
    """Unit vectors for the texts. A corpus takes minutes, so they are kept in CACHE."""
    kept = CACHE / (hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16] + ".npy")
    if not kept.exists():
        CACHE.mkdir(exist_ok=True)
        np.save(kept, _run_model(texts))
    return np.load(kept)


def _run_model(texts: list[str]) -> np.ndarray:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(
        hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "tokenizer.json")
    )
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), options
    )

    tokens = [tokenizer.encode(text).ids for text in texts]
    by_length = np.argsort([len(ids) for ids in tokens])
    vectors = np.zeros((len(texts), 384), np.float32)
    for start in range(0, len(texts), BATCH):
        batch = by_length[start : start + BATCH]
        width = len(tokens[batch[-1]])
        ids = np.array([tokens[row] + [0] * (width - len(tokens[row])) for row in batch])
        mask = (ids > 0).astype(np.int64)
        states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        vectors[batch] = (states * mask[..., None]).sum(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
