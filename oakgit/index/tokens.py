"""A model's tokenizer, without the wait for loading it.

Loading a vocabulary takes a fifth of a whole search command. A few words can only be made of their own
substrings, so for them a WordPiece tokenizer is built from just those, and gives the same tokens.
"""

import io
import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import model2vec_rs
import numpy as np
from numpy.typing import NDArray

FILES = ("tokenizer.json", "bare-tokenizer.json", "pieces.npy")
FEW_WORDS = 2500  # in all; beyond that, the whole vocabulary soon pays for itself
_CALL_COST = 200  # in words, so that a server soon loads it too
_LONGEST_PIECE = 30


class Tokenizer:
    def __init__(self, whole: bytes, bare: bytes, pieces: bytes) -> None:
        self._whole_json = whole
        self._bare = json.loads(bare)
        self._pieces = np.load(io.BytesIO(pieces))
        self._words = 0

    @cached_property
    def _whole(self) -> model2vec_rs.Tokenizer:
        return model2vec_rs.Tokenizer.from_str(self._whole_json.decode())

    def tokenize(self, words: Sequence[str]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The tokens of lower-case words, end to end, and the offset at which each word's begin."""
        self._words += len(words) + _CALL_COST
        if self._bare is None or self._words > FEW_WORDS or not all(map(str.isascii, words)):
            return self._whole.tokenize(list(words))
        model = self._bare["model"]
        known = self._ids(word for word in words if word.isalnum())  # most words are one token
        split = [word for word in words if word not in known]
        parts = {word[start:end] for word in split for end in range(len(word) + 1) for start in range(end)}
        known |= self._ids(mark + part for part in parts for mark in ("", model["continuing_subword_prefix"]))
        vocabulary = {text: at for at, text in enumerate(known)} | {model["unk_token"]: len(known)}
        small = json.dumps(self._bare | {"model": model | {"vocab": vocabulary}})
        ids, offsets = model2vec_rs.Tokenizer.from_str(small).tokenize(list(words))
        return np.array(list(known.values()), int)[ids], offsets

    def _ids(self, texts: Iterable[str]) -> dict[str, int]:
        """The token of each text that is one."""
        wanted = np.array([text for text in texts if len(text) <= _LONGEST_PIECE], self._pieces["text"].dtype)
        found = self._pieces.take(np.searchsorted(self._pieces["text"], wanted), mode="clip")
        return {text.decode(): id for text, id in found[found["text"] == wanted].tolist()}


def prepare(text: str) -> tuple[bytes, bytes, bytes]:
    """The contents of FILES for a `tokenizer.json`."""
    whole = json.loads(text)
    bare, pieces = None, []
    if whole["model"]["type"] == "WordPiece":
        pieces = sorted((text, id) for text, id in whole["model"]["vocab"].items() if text.isascii())
        plain = all(token["special"] for token in whole["added_tokens"])
        if plain and all(len(text) <= _LONGEST_PIECE for text, _ in pieces):
            bare = whole | {
                "model": whole["model"] | {"vocab": {}},
                "added_tokens": [],
                "post_processor": None,
            }
            # BERT's own normaliser would select a fast path that first builds a table of all Unicode.
            bare["normalizer"] = {"type": "Sequence", "normalizers": [*filter(None, [whole["normalizer"]])]}
    saved = io.BytesIO()
    np.save(saved, np.array(pieces, [("text", f"S{_LONGEST_PIECE}"), ("id", "<i4")]))
    return text.encode(), json.dumps(bare).encode(), saved.getvalue()
