"""A memory gains and loses confidence as the team repeats, disputes, rates and outgrows it."""

from datetime import UTC, datetime, timedelta

import pytest

from oakgit.learnings import browsing
from oakgit.learnings.feedback import feedback
from oakgit.learnings.learning import explain
from oakgit.learnings.topics import semantic_search, topic_context

RACE = "Two tabs refreshing the token at once log each other out"


def written(project, id, title, days_old=0, **header):
    created = (datetime.now(UTC) - timedelta(days=days_old, minutes=1)).isoformat(timespec="seconds")
    lines = "".join(f"{key}: {value}\n" for key, value in ({"author": "Lin"} | header).items())
    project.write(f"oak/memories/{id}.md", f"---\nid: {id}\ncreated: {created}\n{lines}---\n# {title}\n")


def terms(project, id):
    learning = explain(project.store, id)
    assert learning.confidence == pytest.approx(sum(term.value for term in learning.terms))
    return {term.name: term.value for term in learning.terms}


def ids(found):
    return [each["id"] for each in found["results"]]


def test_independent_sessions_reinforce_a_learning_and_an_echo_does_not(project):
    first = project.oak.remember(RACE, type="gotcha", session="s-1").id
    project.oak.remember(RACE, type="gotcha", session="s-1")
    (lone,) = project.json("learnings")["results"]
    assert (lone["id"], lone["confidence"], lone["evidence_count"]) == (first, 0.5, 1)
    assert (lone["status"], lone["category"]) == ("active", "bug_pattern")
    assert ids(project.json("patterns")) == []

    project.oak.remember(RACE, type="gotcha", session="s-2")
    project.git("config", "user.name", "Lin Example")
    last = project.json("remember", RACE, "-t", "gotcha", "--session", "s-3")["id"]
    (pattern,) = project.json("patterns")["results"]
    assert (pattern["id"], pattern["status"], pattern["evidence_count"]) == (first, "reinforced", 3)
    assert terms(project, last) == {"base": 0.5, "evidence": 0.33, "authors": 0.05}
    assert ids(project.json("learnings", "context", "token refresh in two tabs")) == [first]
    assert "3 independent sources" in project.run("show", first, "--explain").out


def test_a_contradiction_lowers_both_sides_and_hides_neither(project):
    written(project, "m-old", "Exports are written as CSV", 5)
    written(project, "m-new", "Exports are written as Parquet", 1, contradicts="m-old", author="Ada")
    assert (terms(project, "m-old")["contradiction"], terms(project, "m-new")["contradiction"]) == (
        -0.15,
        -0.05,
    )
    assert ids(project.json("learnings", "--status", "contradicted")) == ["m-new", "m-old"]
    found = topic_context(project.store, "exports written").results
    assert {each.id for each in found} == {"m-old", "m-new"}
    assert "supersede" in found[0].suggested_actions[0]

    project.oak.supersede("m-old", by="m-new")
    assert terms(project, "m-new") == {"base": 0.5}
    assert ids(project.json("learnings", "--status", "obsolete")) == ["m-old"]


def test_a_closed_repeat_is_no_evidence_and_takes_nothing_with_it(project):
    written(project, "m-a", RACE, 3, session="s-1", archived="true")
    written(project, "m-b", RACE, 2, session="s-2", confirms="m-a")
    written(project, "m-c", RACE, 1, session="s-3", confirms="m-a")
    (standing,) = browsing.learnings(project.store).results
    assert (standing.id, standing.evidence) == ("m-b", ("m-b", "m-c"))


def test_age_wears_down_all_but_decisions_until_someone_vouches_for_them(project):
    written(project, "m-note", "The staging database is reset on Mondays", 390)
    written(project, "m-choice", "Queue jobs in Postgres", 390, type="decision")
    assert terms(project, "m-note") == {"base": 0.5, "age": -0.15}
    assert terms(project, "m-choice") == {"base": 0.5}
    feedback(project.store, "m-note", True)
    assert terms(project, "m-note") == {"base": 0.5, "useful": 0.1}


def test_drift_lowers_confidence(project):
    project.commit("Add", {"auth.py": "def refresh():\n    return 1\n"})
    id = project.oak.remember(RACE, files="auth.py#refresh").id
    project.commit("Lock", {"auth.py": "def refresh():\n    return lock()\n"})
    assert terms(project, id)["drift"] == -0.1
    project.commit("Drop", {"auth.py": "TIMEOUT = 3\n"})
    assert terms(project, id)["drift"] == -0.15


def test_ratings_are_shared_merge_cleanly_and_move_the_ranking(project):
    written(project, "m-a", "Deploys to the north cluster need a ticket")
    written(project, "m-b", "Deploys to the south cluster need a ticket")
    project.commit()
    best, second = ids(project.json("search", "deploys need a ticket"))
    clone = project.clone("clone")
    clone.git("config", "user.name", "Lin Example")
    clone.run("feedback", best, "--not-useful", "--reason", "That cluster is gone")
    rated = project.json("feedback", second, "--useful")
    assert project.git("show", "--name-only", "--format=", rated["commit"]) == rated["path"]
    project.git("pull", "--no-rebase", "--no-edit", clone.root, "main")
    assert ids(project.json("search", "deploys need a ticket")) == [second, best]
    assert ids(project.json("learnings", "context", "deploys need a ticket")) == [second, best]


def test_each_rater_has_one_voice_and_may_change_their_mind(project):
    written(project, "m-a", RACE)
    assert feedback(project.store, "m-a", True).confidence == 0.6
    assert not feedback(project.store, "m-a", True).changed
    assert feedback(project.store, "m-a", False).confidence == 0.32
    assert feedback(project.store, "m-a", False, session="s-2").confidence == 0.23
    assert topic_context(project.store, "tabs refreshing the token").results == ()
    assert topic_context(project.store, "tabs refreshing the token", min_confidence=0).results
    assert "--useful" in project.run("feedback", "m-a", code=2).err
    assert "No record" in project.run("feedback", "m-zzz", "--useful", code=1).err


def test_odd_hand_written_values_cost_nothing(project):
    written(project, "m-a", RACE, confidence="[high]", category="{a: b}", confirms="[m-a, m-gone]")
    project.write("oak/feedback/odd.md", "---\nlearning: m-a\nuseful: perhaps\n---\n# Odd\n")
    assert terms(project, "m-a") == {"base": 0.5}


def test_learnings_and_decisions_are_filtered(project):
    written(project, "m-rule", "Always quote identifiers", tags="[sql, style]")
    written(project, "m-layers", "Three layers", category="Architecture", confidence="1")
    written(project, "m-queue", "Queue in Postgres", 2, type="decision", files="[src/jobs/queue.py]")
    written(project, "m-cents", "Keep money in cents", 40, type="decision", tags="[billing]")
    assert ids(project.json("learnings", "--category", "convention", "--tags", "SQL,style")) == ["m-rule"]
    assert ids(project.json("learnings", "--min-confidence", "0.6")) == ["m-layers"]
    assert ids(project.json("decisions")) == ["m-queue", "m-cents"]
    assert ids(project.json("decisions", "--timeframe", "7d")) == ["m-queue"]
    for module, id in (("jobs", "m-queue"), ("src/**", "m-queue"), ("billing", "m-cents")):
        assert ids(project.json("decisions", "--module", module)) == [id]
    assert "did you mean 'convention'" in project.run("learnings", "--category", "conventon", code=2).err
    assert "0 to 1" in project.run("learnings", "--min-confidence", "70", code=2).err


def test_context_falls_back_to_tags_then_to_notes_and_is_silent_on_a_foreign_topic(project):
    written(project, "m-race", RACE, tags="[kube]")
    project.run("work", "explore", "The invoice renderer loads its fonts on every call")

    def strategy(topic):
        found = topic_context(project.store, topic)
        return found.strategy, [each.title for each in found.results]

    assert strategy("token refresh") == ("hybrid", [RACE])
    assert strategy("kubernetes")[1] == [RACE]
    assert strategy("invoice fonts") == ("events", ["The invoice renderer loads its fonts on every call"])
    for foreign in ("banana bread recipe", "call a plumber about the sink"):
        assert strategy(foreign) == ("none", [])


def test_file_patterns_favour_learnings_about_those_files(project):
    written(project, "m-a", "Retries need a backoff", files="[src/mail/**]")
    written(project, "m-b", "Retries need a budget", files="[src/billing/**]")
    project.commit("Add", {"src/mail/send.py": "", "src/billing/charge.py": ""})
    for pattern, id in (("src/mail/send.py", "m-a"), ("docs/**,src/billing/**", "m-b")):
        found = topic_context(project.store, "retries", file_patterns=pattern).results
        assert (found[0].id, len(found)) == (id, 2)


def test_semantic_search_keeps_to_its_threshold(project):
    written(project, "m-hook", "The Stripe webhook handler times out when many deliveries fail at once")
    written(project, "m-font", "Invoices use the brand font")
    found = semantic_search(project.store, "webhook delivery failures under load")
    assert (found.strategy, [each.id for each in found.results]) == ("semantic", ["m-hook"])
    assert len(semantic_search(project.store, "webhook delivery failures", min_similarity=0).results) == 2


def test_a_repeated_query_sees_an_edit(project):
    written(project, "m-race", RACE)
    assert topic_context(project.store, "token refresh").results[0].id == "m-race"
    written(project, "m-race", "Token refresh takes a lock")
    assert topic_context(project.store, "token refresh").results[0].title == "Token refresh takes a lock"


def test_a_page_of_learnings_is_that_part_of_the_whole_list(project):
    project.commit("Add code", {"auth.py": "x = 1\n"})
    for days in range(4):
        written(project, f"m-plain{days}", f"Note {days}", days * 100)
    written(project, "m-chosen", "We chose Postgres", 900, type="decision")
    written(project, "m-sure", "Exports are slow", 800, confidence=1)
    written(project, "m-gone", "Tokens are cached", files="[lost.py]")
    written(project, "m-race", RACE, 700, tags="[auth]")
    written(project, "m-again", RACE, 600, confirms="[m-race]", author="Ada", tags="[web]")
    whole = browsing.learnings(project.store, status="all").results
    assert [each.id for each in whole[:3]] == ["m-race", "m-plain0", "m-chosen"]
    for offset in range(len(whole)):
        page = browsing.learnings(project.store, limit=1, offset=offset)
        assert (page.results, page.total) == (whole[offset : offset + 1], 8)
    for narrowed in ({"min_confidence": 0.55}, {"status": "reinforced"}, {"tags": "auth,web"}):
        assert browsing.learnings(project.store, **narrowed).results == whole[:1]


def test_a_tag_that_names_a_category_puts_a_learning_in_it(project):
    saved = project.oak.remember("Workers share one connection", type="gotcha", tags="architecture,security")
    for category in ("architecture", "security", "bug_pattern"):
        assert [each.id for each in project.oak.learnings(category=category).results] == [saved.id]
    assert project.oak.learnings(category="convention").results == ()


def test_age_and_drift_never_hide_a_gotcha_from_context(project):
    project.commit("Add", {"auth.py": "def refresh():\n    return 1\n"})
    id = project.oak.remember(RACE, type="gotcha", files="auth.py#refresh", created="2020-01-01").id
    project.commit("Drop", {"auth.py": "TIMEOUT = 3\n"})
    (found,) = topic_context(project.store, "token refresh").results
    assert found.id == id and found.confidence < 0.3
    assert topic_context(project.store, "token refresh", min_confidence=0.4).results == ()


def test_an_imported_convention_or_proposal_is_no_decision(project):
    written(project, "m-idea", "Move to Kafka", type="decision", source_status="Proposed")
    written(project, "m-rule", "Quote identifiers", type="decision", source_type="convention")
    written(project, "m-queue", "Queue in Postgres", type="decision")
    assert ids(project.json("decisions")) == ["m-queue"]


def test_listings_follow_each_change_in_one_process_and_between_commands(project):
    def listed():
        here = [(each.id, each.confidence) for each in browsing.learnings(project.store, limit=1).results]
        assert ids(project.json("learnings", "-n", 1)) == [id for id, _ in here]
        return here

    written(project, "m-a", RACE, 2, session="s-1")
    written(project, "m-b", "Exports are slow", 1)
    assert listed() == [("m-b", 0.5)]
    feedback(project.store, "m-a", True)
    assert listed() == [("m-a", 0.6)]
    written(project, "m-c", "Exports are slow", confirms="m-b", session="s-2")
    assert listed() == [("m-b", 0.72)]
    project.oak.resolve("m-c")
    assert listed() == [("m-a", 0.6)]
    written(project, "m-b", "Exports are slow", 1, confidence=1)
    assert listed() == [("m-b", 0.65)]
