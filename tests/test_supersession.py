"""A new memory hides an old one only beyond doubt. Otherwise its writer, or a later reader, is asked."""

from itertools import pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oakgit import Oak
from oakgit.records.model import Record
from oakgit.records.titles import title_and_body
from oakgit.store.links import open_pairs
from oakgit.supersession import judgement
from oakgit.supersession.relations import age

OLD = "Thumbnails are generated synchronously in the upload handler."
NEW = "Thumbnail generation was moved out of the upload handler into a background job."


def memory(id, text, **header):
    return Record(id, f"{id}.md", *title_and_body(text), **header)


def update(older, newer):
    return judgement.update(memory("m-old", older), memory("m-new", newer))


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("The billing timeout is 30 s", "The billing timeout is now 45 s."),
        ("The refresh timeout is 30 seconds.", "The refresh timeout is 45 seconds."),
        ("The pool size is 20.", "The pool size is 50."),
        ("The worker count is 8.", "The worker count is 16."),
        ("The rate limit is 100 requests per minute.", "The rate limit is 2,500 requests per minute."),
        ("The admin port is 8081.", "The admin port is now 9443."),
        ("Tokens expire after 15 minutes.", "Tokens now expire after 60 minutes."),
        ("A charge is retried 3 times before it fails.", "A charge is now retried 5 times before it fails."),
        ("Use npm to install dependencies.", "Use pnpm to install dependencies, not npm."),
        ("Unit tests run with Jest.", "Unit tests run with Vitest instead of Jest."),
        ("We use Poetry for Python dependencies.", "We switched from Poetry to uv for Python dependencies."),
        ("The upload limit is 25 MB.", "The upload limit was raised from 25 MB to 100 MB."),
        ("The server listens on port 8080.", "The server listens on port 9090 (was 8080)."),
        ("The CSV export crashes on empty results.", "The CSV export no longer crashes on empty results."),
    ],
)
def test_an_update_beyond_doubt_supersedes(older, newer):
    assert update(older, newer)


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Users authenticate with Google.", "Users authenticate with GitHub."),
        ("Those who joined before 2024 pay per seat.", "Those who joined after 2024 pay per usage."),
        ("The firewall blocks port 25.", "The firewall blocks port 445."),
        ("The CLI supports Python 3.12.", "The CLI now supports Python 3.13."),
        ("A reminder is sent 3 days before expiry.", "A reminder is sent 7 days before expiry."),
        ("The client retries on 429 errors.", "The client retries on 503 errors."),
        ("The timeout is 30 seconds.", "The timeout is 45 seconds in staging."),
        ("The timeout is 30 seconds.", "The timeout might be 45 seconds."),
        ("The timeout is 30 seconds.", "The timeout is 45 seconds?"),
        ("The timeout is 30 seconds. Retries are off.", "The timeout is 45 seconds."),
        ("Retry when the status is 429.", "Retry when the status is 503."),
        ("A reminder goes out after 3 days.", "A reminder goes out after 7 days."),
        ("Reminders go out after 3 days.", "Reminders go out after 7 days."),
        ("The test card for a decline is 4000.", "The test card for a decline is 9995."),
        ("The winning ticket is 17.", "The winning ticket is 42."),
        ("One backoff step is 5 seconds.", "One backoff step is 30 seconds."),
        ("The reminder is 3 days before expiry.", "The reminder is 7 days before expiry."),
        ("The job aborts if the lag is 5 s.", "The job aborts if the lag is 9 s."),
        ("Install with npm.", "Install with pnpm instead of npm locally."),
        ("Add-ons come in 100 GB.", "Add-ons come in 500 GB."),
        ("Passes run for 1 month.", "Passes run for 12 months."),
        ("Shard 1 is 20 GB.", "Shard 2 is 40 GB."),
        ("Logs are in S3.", "Logs are migrated from S3 to Glacier."),
        ("Unit tests run with Jest.", "Browser tests run with Playwright instead of Jest."),
        ("The cache is thread-safe.", "The cache is not thread-safe."),
    ],
)
def test_any_doubt_supersedes_nothing(older, newer):
    assert not update(older, newer)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"files": ("billing/client.py",)}, {"files": ("search/client.py",)}),
        ({"files": ("mail.py#send",)}, {"files": ("mail.py#fetch",)}),
        ({"files": ("billing",)}, {}),
        ({"tags": ("staging",)}, {"tags": ("prod",)}),
        ({}, {"context": "search"}),
    ],
)
def test_another_scope_supersedes_nothing(old, new):
    older, newer = (
        memory("m-old", "The timeout is 30 s", **old),
        memory("m-new", "The timeout is 45 s", **new),
    )
    assert not judgement.update(older, newer)


def test_what_is_written_in_one_package_does_not_hide_another_s(project, monkeypatch):
    saved = []
    for package, seconds in (("api", 30), ("web", 5), ("api", 45)):
        monkeypatch.chdir(project.write(f"packages/{package}/README.md", "").parent)
        saved.append(Oak().remember(f"The request timeout is {seconds} seconds"))
    assert [each.superseded for each in saved] == [(), (), (saved[0].id,)]


WORDS = "the is not now from to , : ( ) ` 30s 5 Redis changed was instead of no longer . → ſ K ’"
TEXTS = st.text(max_size=40) | st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join)


@settings(max_examples=200, deadline=None)
@given(TEXTS)
def test_no_text_supersedes_itself(text):
    assert not update(text, text)


@pytest.mark.parametrize("model", ["none", None])
def test_an_update_supersedes_the_old_memory_and_its_repeats(project, monkeypatch, model):
    if model:
        monkeypatch.setenv("OAK_MODEL", model)
    old = project.json("remember", "The billing service times out after 30 seconds.")["id"]
    repeat = project.json("remember", "Billing service times out after 30 seconds")
    assert (repeat["confirms"], repeat["similar"]) == ([old], [])
    unrelated = project.json("remember", "Fonts are subset at build time.")
    assert unrelated["similar"] == []

    new = project.json("remember", 'The "billing" service now times out after 60 seconds.')
    assert sorted(new["superseded"]) == sorted([old, repeat["id"]])
    assert project.json("show", old)["resolved"]["reason"] == "changes 30 to 60"
    assert {record["id"] for record in project.json("memories")["results"]} == {new["id"], unrelated["id"]}


def test_a_reopened_memory_is_not_linked_again(project):
    old = project.json("remember", "The pool size is 20.")["id"]
    assert project.json("remember", "The pool size is 50.")["superseded"] == [old]
    project.run("reopen", old)
    assert project.json("consolidate")["commit"] is None and project.oak.inbox().total == 0


def test_a_team_can_leave_supersession_to_the_writer(project):
    project.commit("Settings", {".oak/config.yaml": "auto_supersede: false\n"})
    old = project.json("remember", "The pool size is 20.")["id"]
    new = project.json("remember", "The pool size is 50.")
    assert (new["superseded"], [match["id"] for match in new["similar"]]) == ([], [old])


def test_a_memory_from_the_past_hides_nothing(project):
    project.oak.remember("The pool size is 50.")
    assert project.oak.remember("The pool size is 20.", created="2020-01-01").superseded == ()


@pytest.fixture
def pair(project):
    old, new = project.oak.remember(OLD), project.oak.remember(NEW)
    assert (new.superseded, [(other.id, other.text) for other in new.similar]) == ((), [(old.id, OLD)])
    return new.id, old.id


def test_an_unanswered_pair_is_in_the_inbox_and_the_newer_comes_first(project, pair):
    new, old = pair
    (question,) = project.oak.inbox().results
    assert [(each.id, each.text) for each in question.memories] == [(new, NEW), (old, OLD)]
    pairs = open_pairs(project.store.catalog())
    assert pairs.newer_first([old, "m-x", new]) == [new, old, "m-x"]
    assert pairs.mark(new) == f"newer than {old}"


def test_showing_the_older_memory_of_an_unanswered_pair_names_the_newer(project, pair):
    new, old = pair
    mark = f"{new} is newer and may replace it"
    assert mark in project.run("show", old).out and project.json("show", old)["pair"] == mark
    assert project.oak.fetch([old]).pairs == {old: mark}
    project.oak.answer(new, "neither")
    assert new not in project.run("show", old).out


@pytest.mark.parametrize(
    ("answer", "link", "status"),
    [
        ("replaces", "supersedes", "superseded"),
        ("repeats", "confirms", "active"),
        ("neither", "distinct", "active"),
    ],
)
def test_an_answer_reaches_teammates_who_are_not_asked_again(project, pair, answer, link, status):
    new, old = pair
    project.run("inbox", "answer", new, answer)
    clone = project.clone("clone")
    record = clone.oak.show(new)
    assert (getattr(record, link), record.resembles, clone.oak.show(old).status) == ((old,), (), status)
    assert clone.oak.inbox().total == 0 and clone.oak.consolidate().commit is None


def test_the_writer_can_say_so_up_front(project):
    old = project.oak.remember(OLD).id
    repeat = project.json("remember", "The upload request waits for its previews.", "--repeats", old)
    new = project.json("remember", NEW, "--supersedes", old)
    assert (repeat["confirms"], repeat["similar"], new["superseded"]) == ([old], [], [old])
    assert [other["id"] for other in new["similar"]] == [repeat["id"]]


def test_two_numbers_that_may_both_hold_are_asked_about(project):
    old, new = (project.oak.remember(f"Reminders go out after {days} days.") for days in (3, 7))
    assert (new.superseded, [other.id for other in new.similar]) == ((), [old.id])
    assert project.oak.inbox().total == 1


def test_a_shared_subject_is_asked_about_and_a_shared_amount_is_not(project):
    old = project.oak.remember("Avatars are cached for 7 days on the CDN.")
    assert project.oak.remember("Overdue invoices go to collections 7 days late.").similar == ()
    new = project.oak.remember("Avatars come straight from Gravatar, and we keep no copy.")
    assert [other.id for other in new.similar] == [old.id]


def test_an_update_of_one_detail_finds_the_long_memory(project):
    old = project.oak.remember(
        "Nightly warehouse reconciliation, as agreed with finance in the spring review: the ledger "
        "snapshot is taken at midnight, compared with each supplier's statement, and written to the audit "
        "bucket. Rows that differ are mailed to accounts as a spreadsheet attachment. Currency conversion "
        "uses the closing rate.",
        title="Nightly warehouse reconciliation",
    )
    new = project.oak.remember("We stopped mailing a spreadsheet of rows that differ; they open tickets.")
    assert [other.id for other in new.similar] == [old.id]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        (
            "Coupon codes are case sensitive, which causes many support tickets.",
            'Promo codes are upper-cased on both save and redeem, so "summer10" matches.',
        ),
        (
            "The Django admin is reachable from the public internet, protected only by passwords.",
            "/admin sits behind Cloudflare Access and needs company SSO.",
        ),
    ],
)
def test_a_reworded_update_is_asked_about_and_nothing_is_stored_of_the_guess(project, older, newer):
    old = project.oak.remember(older)
    project.oak.remember("Fonts are subset at build time.")
    new = project.oak.remember(newer)
    assert [other.id for other in new.similar] == [old.id]
    assert old.id not in (project.root / new.path).read_text()


@pytest.mark.parametrize("text", ["It is 30 s", "What if it was?", "…", "数据库连接超时"])
def test_a_memory_with_no_word_to_compare_is_asked_nothing(project, text):
    project.oak.remember(OLD)
    project.oak.remember("It is what it is")
    assert project.oak.remember(text).similar == ()


def test_links_do_not_depend_on_what_the_model_finds(project, monkeypatch):
    old = project.oak.remember(OLD)
    monkeypatch.setattr("oakgit.supersession.candidates.on_same_subject", lambda *args: [])
    assert project.oak.show(project.oak.remember(NEW).id).resembles == (old.id,)


def test_a_report_does_not_join_the_group_of_another_trouble(project):
    def report(text, **options):
        return project.oak.remember(text, type="gotcha", **options).id

    locked = report("SQLite raises SQLITE_BUSY when two threads write.")
    report("Locked database errors on the desktop client whenever a sync is running.", repeats=locked)
    stale = report("The OpenAPI client is stale whenever someone forgets to regenerate it.")
    new = report("Run make openapi after editing a route. The generated client drifted again.")
    last = report("The generated OpenAPI client was stale after editing a route.")
    assert set(project.oak.explain(last).evidence) == {stale, new, last}


def test_a_pair_that_a_merge_brings_is_asked_about_without_consolidating(project):
    for day, text in enumerate((OLD, NEW), 1):
        project.write(f"oak/memories/{day}.md", f"---\nid: m-{day}\ncreated: 2027-01-0{day}\n---\n# {text}\n")
        project.commit("Merge")
        assert project.oak.inbox().total == day - 1
    (question,) = project.oak.inbox().results
    assert project.oak.answer(question.id, "replaces").results[0].superseded == ("m-1",)


def test_neither_undoes_a_guessed_repeat(project):
    texts = "The gateway calls the auth service.", "The auth service calls the gateway."
    old, new = (project.oak.remember(text) for text in texts)
    assert new.confirms == (old.id,)
    project.oak.answer(new.id, "neither")
    assert project.oak.explain(old.id).evidence == (old.id,)


def test_a_mistaken_answer_is_explained(project, pair):
    new, old = pair
    assert "itself" in project.run("inbox", "answer", new, "repeats", new, code=2).err
    assert "replaces, repeats" in project.run("inbox", "answer", new, "maybe", code=2).err
    lone = project.oak.remember("Fonts are subset at build time.").id
    assert "Say which memory" in project.run("inbox", "answer", lone, "replaces", code=1).err
    project.run("inbox", "answer", new, "replaces", old)
    assert "no longer active" in project.run("inbox", "answer", old, "replaces", new, code=1).err


def test_the_older_memory_of_a_pair_can_be_answered_for(project, pair):
    new, old = pair
    assert "Say which memory" in project.run("inbox", "answer", old, "replaces", code=1).err
    assert project.oak.answer(old, "neither").results[0].other == new
    assert project.oak.inbox().total == 0


def test_memories_of_one_second_keep_the_order_they_were_written_in(project, monkeypatch):
    written = []
    for step, subject in enumerate(("Fonts", "Invoices", "Backups", "Avatars", "Locks", "Queues")):
        monkeypatch.setattr(
            "oakgit.writes.writing.time", SimpleNamespace(time=lambda n=step: 1.7e9 + n / 500)
        )
        written.append(project.oak.show(project.oak.remember(subject).id))
    assert len({each.created for each in written}) == 1
    assert all(age(older) < age(newer) for older, newer in pairwise(written))
    assert list(project.oak.memories().results) == written[::-1]
