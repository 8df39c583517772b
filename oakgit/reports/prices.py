"""What tokens cost, in US dollars a million, at list price."""

import re
from collections.abc import Mapping

from oakgit.errors import OakError
from oakgit.journal.cleaning import TOKEN_FIELDS

DATED = "2027-01-02"
"""When these were read from the price list of LiteLLM 1.115.1."""

# Input, output, cache read, cache write. Where writing to the cache has no price, it is ordinary input.
_LISTED = {
    "claude-fable-5": (10, 50, 1, 12.5),
    "claude-fable-5-1": (10, 50, 0.25, 12.5),
    "claude-fable-5-2": (8, 40, 0.2, 10),
    "claude-haiku-4-5": (1, 5, 0.1, 1.25),
    "claude-haiku-5-5": (0.1, 0.5, 0.01, 0.125),
    "claude-opus-4-5 claude-opus-4-6 claude-opus-4-7 claude-opus-4-8 claude-opus-5": (5, 25, 0.5, 6.25),
    "claude-opus-5-5": (4, 20, 0.2, 5),
    "claude-sonnet-4-5 claude-sonnet-4-6": (3, 15, 0.3, 3.75),
    "claude-sonnet-5": (2, 10, 0.2, 2.5),
    "claude-sonnet-5-5": (2, 10, 0.1, 2.5),
    "gemini-2.5-flash": (0.3, 2.5, 0.03),
    "gemini-2.5-flash-lite": (0.1, 0.4, 0.01),
    "gemini-2.5-pro": (1.25, 10, 0.125),
    "gemini-3-flash-preview": (0.5, 3, 0.05),
    "gemini-3.1-flash-lite": (0.25, 1.5, 0.025),
    "gemini-3.1-pro-preview": (2, 12, 0.2),
    "gemini-3.5-flash": (1.5, 9, 0.15),
    "gemini-3.6-flash gemini-3.7-flash gemini-3.8-flash": (0.75, 3.75, 0.075),
    "gpt-5 gpt-5-codex gpt-5.1 gpt-5.1-codex gpt-5.1-codex-max": (1.25, 10, 0.125),
    "gpt-5-mini gpt-5.1-codex-mini": (0.25, 2, 0.025),
    "gpt-5.2 gpt-5.2-codex gpt-5.3-codex": (1.75, 14, 0.175),
    "gpt-5.4": (2.5, 15, 0.25),
    "gpt-5.4-mini": (0.75, 4.5, 0.075),
    "gpt-5.5": (5, 30, 0.5),
    "gpt-5.6 gpt-5.6-sol": (5, 30, 0.5, 6.25),
    "gpt-5.6-luna": (0.2, 1.2, 0.02, 0.25),
    "gpt-5.6-terra": (2, 12, 0.2, 2.5),
    "gpt-6-astra": (10, 50, 1, 12.5),
    "gpt-6-sol": (2, 10, 0.2, 2.5),
    "gpt-6.1-sol gpt-6.2-sol": (2, 10, 0.1, 2.5),
    "gpt-6.2-astra gpt-6.3-astra": (8, 40, 0.4, 10),
}
_PRICES = {
    model: dict(zip(TOKEN_FIELDS, prices, strict=False))
    for models, prices in _LISTED.items()
    for model in models.split()
}


def short_name(model: str) -> str:
    """A model without its provider or, for a local one, its folder, which may be someone's home."""
    return model.replace("\\", "/").rpartition("/")[2]


def price(model: str, overrides: Mapping[str, Mapping[str, float]]) -> list[float] | None:
    """A model's price for each of TOKEN_FIELDS, or None if it isn't known. A similar name is no guide."""
    undated = re.sub(r"[-@]20\d\d-?\d\d-?\d\d$", "", short_name(model))
    stated: dict[str, float] = dict(_PRICES.get(undated, {}))
    for name in (undated, short_name(model), model):
        stated |= overrides.get(name, {})
    if not stated:
        return None
    if not {"input", "output"} <= stated.keys() <= set(TOKEN_FIELDS):
        raise OakError(
            f"In .oak/config.yaml, the prices of {model} need `input` and `output`, and may have only"
            " `cache_read` and `cache_write` besides."
        )
    return [stated.get(kind, stated["input"]) for kind in TOKEN_FIELDS]
