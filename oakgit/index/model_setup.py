"""Turning a model2vec model, or MiniLM's token table, into the files that a search maps into memory."""

import hashlib
import io
import os
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oakgit import files
from oakgit.index import tokens

FALLBACK = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 256

Table = NDArray[np.float32]


def install(name: str, folder: str, *, fall_back: bool) -> dict[str, object]:
    """Write the model's files in `folder`, and return its description or the reason that there is none."""
    readers = [(name, _read_model2vec), (FALLBACK, _read_token_table)]
    for source, read in readers if fall_back else readers[:1]:
        try:
            table, tokenizer = read(source)
        except Exception as error:  # the hub, its HTTP client and safetensors share no error type
            failure = (str(error).strip() or type(error).__name__).splitlines()[0].split(". ")[0]
        else:
            return {"name": source if source == name else f"{source} (token table)"} | _write(
                table, tokenizer, folder
            )
    return {"failure": failure.rstrip(".")}


def _read_model2vec(name: str) -> tuple[Table, str]:
    from huggingface_hub import snapshot_download
    from model2vec import StaticModel

    if not os.path.isabs(name):
        name = str(snapshot_download(name, allow_patterns=["*.json", "*.safetensors"]))
    elif not os.path.isdir(name):
        raise FileNotFoundError("there is no such folder")
    model = StaticModel.from_pretrained(name)
    table = model.embedding if model.token_mapping is None else model.embedding[model.token_mapping]
    weights = 1 if model.weights is None else model.weights[:, None]
    return table.astype(np.float32) * weights, model.tokenizer.to_str()


def _read_token_table(name: str) -> tuple[Table, str]:
    """A transformer's input vectors, centred and reduced to their principal components."""
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    tokenizer = Path(hf_hub_download(name, "tokenizer.json")).read_text("utf-8")
    with safe_open(hf_hub_download(name, "model.safetensors"), "numpy") as tensors:
        table = tensors.get_tensor("embeddings.word_embeddings.weight")
    table = table - table.mean(axis=0)
    # The first two components tell how frequent a token is, not what it means.
    components = np.linalg.eigh(table.T @ table)[1]
    return table @ components[:, -DIMENSIONS - 2 : -2], tokenizer


def _write(vectors: Table, tokenizer: str, folder: str) -> dict[str, object]:
    table = np.zeros((len(vectors) + 1, vectors.shape[1]), np.int8)
    table[:-1] = np.clip(np.rint(vectors * (127 / np.quantile(np.abs(vectors), 0.9999))), -127, 127)
    saved = io.BytesIO()
    np.save(saved, table)
    files.write_atomic(os.path.join(folder, "table.npy"), saved.getvalue())
    contents = tokens.prepare(tokenizer)
    for name, content in zip(tokens.FILES, contents, strict=True):
        files.write_atomic(os.path.join(folder, name), content)

    commonest = int(tokens.Tokenizer(*contents).tokenize(["the"])[0].max(initial=0))
    sample = table[commonest : commonest + 10_000].astype(np.float32)
    sample = sample[:: 1 + len(sample) // 1000]
    sample /= np.linalg.norm(sample, axis=1, keepdims=True) + 1e-9
    return {
        "fingerprint": hashlib.sha256(table.data).hexdigest(),
        "checksums": list(map(zlib.crc32, contents)),
        "commonest": commonest,
        "chance": float(np.quantile((sample @ sample.T)[np.triu_indices(len(sample), 1)], 0.99)),
    }
