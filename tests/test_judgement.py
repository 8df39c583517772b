"""What a newer memory does to an older one, judged from the two alone."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oakgit.knowledge.judgement import Relation, judge
from oakgit.records.model import Record

UNDECIDED = (Relation.SIMILAR, Relation.UNRELATED)


def memory(text, id, **fields):
    title, _, body = text.rpartition(" :: ")
    return Record(id, f"{id}.md", title or body, body, **fields)


def relation(older, newer, old=None, new=None):
    return judge(memory(older, "m-old", **old or {}), memory(newer, "m-new", **new or {})).relation


@pytest.mark.parametrize(
    ("older", "newer", "reason"),
    [
        ("The pool size is 20.", "The pool size is 50.", "changes 20 to 50"),
        ("Tokens expire after 15 minutes.", "Token lifetime was raised to 1h.", "changes 15 minutes to 1h"),
        ("We use Jest for unit tests.", "Unit tests moved from Jest to Vitest.", "retires Jest"),
        (
            "Passwords are hashed with bcrypt.",
            "Passwords are hashed with scrypt.",
            "changes bcrypt to scrypt",
        ),
        ("The CLI doesn't support Windows.", "The CLI now supports Windows.", "says the opposite"),
        ("You can't run it on Apple Silicon.", "You can now run it on Apple Silicon.", "says the opposite"),
        ("The PDF export leaks memory.", "The PDF export memory leak is fixed.", "says that it is fixed"),
    ],
)
def test_an_update_supersedes_and_says_why(older, newer, reason):
    verdict = judge(memory(older, "m-old"), memory(newer, "m-new"))
    assert (verdict.relation, verdict.reason) == (Relation.SUPERSEDES, reason)


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Service A times out at 30 s.", "Service B times out at 45 s."),
        ("The timeout is 30 seconds.", "In staging the timeout is now 120 seconds."),
        ("Billing :: The timeout is 30 seconds.", "Search :: The timeout is now 45 seconds."),
        ("The API supports JSON.", "The API now supports XML."),
        ("Users can sign in with Google.", "Users can now sign in with Apple."),
        ("Shard 1 is hosted in Frankfurt.", "Shard 2 is hosted in Dublin."),
        ("Refunds over $100 are reviewed manually.", "Refunds under $100 are now reviewed automatically."),
        ("The build takes 10 minutes on 2 cores.", "The build takes 3 minutes on 8 cores."),
        ("Replaced lodash with Remeda in the cart.", "Replaced lodash with Remeda in the search page."),
        ("The agent with pid 751 died.", "The agent with pid 583 died."),
        ("The gateway calls the auth service.", "The auth service calls the gateway."),
        ("We use Jest for unit tests.", "We should consider moving unit tests from Jest to Vitest."),
        ("Temp files are written to /var/tmp.", "Temp files are removed after 7 days."),
        ("Billing uses Redis.", "Billing is slow. Search moved from Redis to Memcached."),
        ("Run bun test in a worktree.", "Use `biome check` in a worktree, not `bun run lint`."),
    ],
)
def test_look_alikes_that_are_both_true_are_left_alone(older, newer):
    assert relation(older, newer) in UNDECIDED


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("The cache client is thread-safe.", "The cache client is not thread-safe."),
        ("The upload limit is 10 MB.", "The upload limit might be 8 MB."),
        ("The request timeout is 30s and uploads are capped at 10 MB.", "The request timeout is now 60s."),
    ],
)
def test_a_denial_a_doubt_or_a_partial_update_only_contradicts(older, newer):
    assert relation(older, newer) == Relation.CONTRADICTS


def test_a_repeat_confirms_in_other_words_units_or_any_language():
    assert relation("Sessions are stored in Redis.", "We store sessions in Redis.") == Relation.CONFIRMS
    assert relation("Tokens expire after 60 minutes.", "Tokens expire after one hour.") == Relation.CONFIRMS
    assert relation("缓存会在部署时清空", "缓存会在部署时清空") == Relation.CONFIRMS


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"files": ("billing/client.py",)}, {"files": ("search/client.py",)}),
        ({"files": ("mail.py#send",)}, {"files": ("mail.py#fetch",)}),
        ({"tags": ("staging",)}, {"tags": ("prod",)}),
        ({"context": "billing"}, {"context": "search"}),
        ({"distinct": ("m-new",)}, {}),
        ({}, {"distinct": ("m-old",)}),
        ({"type": "session_summary"}, {}),
    ],
)
def test_the_header_can_keep_two_memories_apart(old, new):
    assert relation("The timeout is 30 seconds.", "The timeout is now 45 seconds.", old, new) in UNDECIDED


def test_an_anchor_inside_the_other_s_folder_is_the_same_place():
    places = {"files": ("billing",)}, {"files": ("billing/client.py#call",)}
    assert relation("The timeout is 30s.", "The timeout is now 45s.", *places) == Relation.SUPERSEDES


def test_the_labelled_pairs_meet_the_target():
    files = (Path(__file__).parents[1] / "benchmarks" / "pairs").glob("*.txt")
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    pairs = [line.split(" | ") for line in lines if not line.startswith("#") and " @" not in line]
    superseded = [label for label, *texts in pairs if relation(*texts) == Relation.SUPERSEDES]
    updates = [label for label, *_ in pairs].count("update")
    assert superseded.count("update") >= 0.98 * len(superseded)
    assert superseded.count("update") >= 0.75 * updates > 100


WORDS = "the is not now from to , : ( ) ` 30s 5 Redis moved for instead of after if . → ſ K used we fixed"
TEXTS = st.text(max_size=40) | st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join)


@settings(max_examples=200, deadline=None)
@given(TEXTS, TEXTS)
def test_any_text_can_be_judged_and_none_supersedes_itself(older, newer):
    assert relation(older, newer) in Relation
    assert relation(older, older) != Relation.SUPERSEDES
