"""Whether a passage is about the query at all, whatever its rank.

It rests on shares of words that match beyond the model's own chance level, never on a raw cosine, so it
holds for any model. The more passages there are, the better the best chance match among them, so the
threshold rises with the logarithm of their number.
"""

import numpy as np

from oakgit.index.similarity import INFLECTION
from oakgit.index.words import PRIOR_TEXTS, Array
from oakgit.search.query import Query

HIGH, MEDIUM = 0.8, 0.5
COMMON_RANK = 500  # a word as common as `go` or `fix` is no topic


def relevance(query: Query, signals: dict[str, Array], passages: int) -> Array:
    """From 0 to 1 for each passage, and MEDIUM where it just passes one of three tests."""
    size = np.log10(passages)

    # The passage has the words that name the query's subject, and the query has those that it begins with.
    agreement = np.sqrt(signals["subject"] * signals["opening"])
    # In a large store, a word that no passage has suggests that the query is about something else.
    foreign = query.has_unknown_word * passages / (passages + 300)
    same_subject = agreement - (0.155 + 0.07 * size + 0.07 * foreign)

    # Or the query's words stand together anywhere in it, and are too rare to do so by accident.
    specific = min(1, query.weights.sum() / (np.log(passages + PRIOR_TEXTS) - 1))
    mentioned = signals["nearness"] * specific - min(0.97, 0.5 + 0.11 * size)

    # Or its title, tags and anchors have every word of a topic, however many other passages share that topic.
    is_topic = query.words["software_rank"].max() > COMMON_RANK
    titled = np.where(is_topic & (signals["titled"] >= INFLECTION), 0.05 + signals["opening"] / 5, -1)

    margin = np.maximum.reduce([same_subject, mentioned, titled]) + signals["verbatim"] * specific * 0.15
    squashed: Array = 1 / (1 + np.exp(-10 * margin))
    return squashed


def label(value: float) -> str:
    return "high" if value >= HIGH else "medium" if value >= MEDIUM else "low"
