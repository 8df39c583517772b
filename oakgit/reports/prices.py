"""What tokens cost, in US dollars a million, at list price."""

import re
from collections.abc import Mapping
from importlib.metadata import version

from oakgit.errors import OakError
from oakgit.journal.cleaning import TOKEN_FIELDS

SOURCE = f"genai-prices {version('genai-prices')}"
"""Where the list prices come from. That package holds its table, so nothing is fetched."""


def short_name(model: str) -> str:
    """A model without its date, and without its provider or folder, which may be someone's home."""
    return re.sub(r"[-@]20\d\d-?\d\d-?\d\d$", "", _without_folder(model))


def _without_folder(model: str) -> str:
    return model.replace("\\", "/").rpartition("/")[2]


def _listed(model: str) -> dict[str, float]:
    """Today's prices of a model, for requests of an ordinary length."""
    from genai_prices import Usage, calc_price

    try:
        table = calc_price(Usage(), model).model_price
    except LookupError:
        return {}
    prices = {kind: getattr(table, f"{kind}_mtok", None) for kind in TOKEN_FIELDS}
    if prices["input"] is None or prices["output"] is None:
        return {}
    return {
        kind: float(getattr(each, "base", each) or 0) for kind, each in prices.items() if each is not None
    }


def price(model: str, overrides: Mapping[str, Mapping[str, float]]) -> list[float] | None:
    """A model's price for each of TOKEN_FIELDS, or None if it isn't known."""
    stated = _listed(_without_folder(model)) or _listed(short_name(model))
    for name in (short_name(model), _without_folder(model), model):
        stated |= overrides.get(name, {})
    if not stated:
        return None
    if not {"input", "output"} <= stated.keys() <= set(TOKEN_FIELDS):
        raise OakError(
            f"In .oak/config.yaml, the prices of {model} need `input` and `output`, and may have only"
            " `cache_read` and `cache_write` besides."
        )
    return [stated.get(kind, stated["input"]) for kind in TOKEN_FIELDS]
