"""Consolidation links the memories that nobody has compared, and drafts the backlog."""

import pytest

HANG = "Integration tests hang when port 5432 is already in use."


def note(project, id, text, day, **header):
    """A memory as an import or another branch would bring it: nothing has judged it yet."""
    header = {"id": id, "created": f"2027-01-{day:02}T09:00:00Z", "author": "Lin Example"} | header
    lines = "".join(f"{key}: {value}\n" for key, value in header.items())
    project.write(f"oak/memories/{id}.md", f"---\n{lines}---\n# {text}\n")


def commits(project):
    return int(project.git("rev-list", "--count", "HEAD"))


@pytest.fixture
def untidy(project):
    note(project, "m-hang1", HANG, 1, type="gotcha", session="one", tags="[ci]")
    note(
        project,
        "m-hang2",
        "The integration tests hang if port 5432 is in use.",
        2,
        type="gotcha",
        session="two",
    )
    note(project, "m-safe", "The cache client is thread-safe.", 3)
    note(project, "m-unsafe", "The cache client is not thread-safe.", 4)
    note(project, "m-billing", "The billing service times out after 30 seconds.", 5)
    note(project, "m-search", "Search results are cached for a minute.", 6)
    project.commit("Import notes")
    return project


@pytest.fixture
def item(untidy):
    return untidy.json("consolidate")["drafted"][0]["id"]


def test_consolidation_is_one_commit_and_the_second_changes_nothing(untidy):
    before = commits(untidy)
    planned = untidy.json("consolidate", "--dry-run")
    assert (commits(untidy), untidy.git("status", "--porcelain")) == (before, "")

    done = untidy.json("consolidate")
    assert done == planned | {"dry_run": False, "commit": untidy.git("rev-parse", "HEAD")}
    assert commits(untidy) == before + 1
    assert [(link["id"], link["to"]) for link in done["grouped"]] == [("m-hang2", "m-hang1")]
    assert [(link["id"], link["to"]) for link in done["contradictions"]] == [("m-unsafe", "m-safe")]
    assert "confirms: [m-hang1]" in untidy.read("oak/memories/m-hang2.md")
    assert len(untidy.json("memories")["results"]) == 6

    assert "Nothing to consolidate in 6 memories" in untidy.run("consolidate").out
    assert commits(untidy) == before + 1


def test_two_clones_write_the_same_bytes(untidy, monkeypatch):
    clone = untidy.clone("clone")
    clone.git("config", "user.name", "Someone Else")
    untidy.run("consolidate", "--session", "mine")
    monkeypatch.setenv("OAK_MODEL", "none")
    clone.run("consolidate")
    assert clone.git("rev-parse", "HEAD:oak") == untidy.git("rev-parse", "HEAD:oak")


def test_an_update_from_another_branch_is_marked_and_hides_nothing(project):
    note(project, "m-old", "The pool size is 20.", 1)
    note(project, "m-new", "The pool size is now 50.", 2)
    project.commit("Merge")
    assert "changes 20 to 50" in project.run("consolidate").out
    assert project.json("show", "m-old")["status"] == "active"


def test_one_session_repeating_itself_is_not_recurring_friction(project):
    for day in (1, 2, 3):
        note(project, f"m-hang{day}", HANG, day, type="gotcha", session="one")
    done = project.json("consolidate")
    assert (len(done["grouped"]), done["drafted"]) == (2, [])


@pytest.mark.parametrize("type", ["gotcha", "bug_fix"])
def test_different_troubles_in_one_file_draft_nothing(project, type):
    troubles = ["Refunds round down", "Coupons apply twice on reload", "An empty cart divides by zero"]
    for day, text in enumerate(troubles, 1):
        note(project, f"m-cart{day}", text, day, type=type, files="[src/cart.py]", importance=9)
    assert "Nothing to consolidate" in project.run("consolidate").out
    assert "No backlog item is open" in project.run("backlog").out


def test_a_trouble_that_was_fixed_is_no_open_work(untidy):
    note(untidy, "m-fix", "Integration tests hang when port 5432 is in use.", 7, type="bug_fix")
    assert untidy.json("consolidate")["drafted"] == []


def test_an_item_goes_from_draft_to_done(untidy, item):
    (draft,) = untidy.json("suggest", "--tag", "ci")["results"]
    assert (draft["status"], draft["priority"], draft["evidence_count"]) == ("draft", "LOW", 2)
    assert [evidence["id"] for evidence in draft["evidence"]] == ["m-hang1", "m-hang2"]
    assert untidy.json("priorities")["results"] == []
    assert "1 draft to review" in untidy.run("priorities").err

    untidy.run("backlog", "approve", item, "--priority", "high", "--reason", "It costs an hour a day")
    assert [(each["id"], each["priority"]) for each in untidy.json("priorities")["results"]] == [
        (item, "HIGH")
    ]
    assert "Oak-Status: approved" in untidy.git("log", "-1")
    untidy.run("backlog", "assign", item, "Lin Example")
    untidy.run("backlog", "start", item)
    assert "assigned to Lin Example" in untidy.run("backlog", "--status", "In progress").out
    assert untidy.json("suggest")["results"] == []
    untidy.run("backlog", "done", item)
    assert untidy.json("backlog")["results"] == []
    assert [each["status"] for each in untidy.json("backlog", "--status", "all")["results"]] == ["done"]


def test_more_evidence_counts_at_once_and_then_raises_a_draft(untidy, item):
    untidy.run("remember", HANG, "-t", "gotcha", "--session", "three")
    assert untidy.json("backlog")["results"][0]["evidence_count"] == 3
    done = untidy.json("consolidate")
    assert (done["drafted"], [(each["id"], each["priority"]) for each in done["extended"]]) == (
        [],
        [(item, "MEDIUM")],
    )
    assert untidy.json("consolidate")["commit"] is None


def test_a_rejected_item_is_not_drafted_again(untidy, item):
    untidy.run("backlog", "reject", item)
    untidy.run("remember", HANG, "-t", "gotcha", "--session", "three")
    untidy.run("resolve", "m-hang1")
    done = untidy.json("consolidate")
    assert (done["drafted"], done["extended"]) == ([], [])


def test_an_item_whose_evidence_is_resolved_is_no_priority(untidy, item):
    untidy.run("backlog", "approve", item)
    untidy.run("resolve", "m-hang1", "m-hang2")
    assert untidy.json("priorities")["results"] == []


def test_items_can_be_written_by_hand(untidy):
    untidy.write(
        "oak/backlog/idea.md", "---\npriority: critical\nevidence: m-safe, m-gone\n---\n# Add a lock\n"
    )
    untidy.run("backlog", "add", "Replace the CSV writer", "--priority", "low", "--evidence", "m-bill")
    listed = untidy.json("backlog")["results"]
    assert [(each["title"], each["priority"], each["evidence"][0]["id"]) for each in listed] == [
        ("Add a lock", "CRITICAL", "m-safe"),
        ("Replace the CSV writer", "LOW", "m-billing"),
    ]
    assert len(untidy.json("backlog", "--priority", "low")["results"]) == 1


def test_mistakes_are_explained(untidy):
    assert "not a backlog item" in untidy.run("backlog", "done", "m-safe", code=1).err
    assert "CRITICAL" in untidy.run("backlog", "--priority", "urgent", code=2).err
    assert "draft" in untidy.run("backlog", "--status", "unknown", code=2).err


TROUBLES = [
    [
        "Two browser tabs refreshing the token at once invalidate each other: the user is logged out.",
        "Random logouts: concurrent refresh requests race, and refresh token rotation revokes the loser.",
        "Users with several tabs open get signed out, since each tab tries to rotate the refresh token.",
    ],
    [
        "The checkout e2e test is flaky in CI because the payment mock starts late.",
        "Playwright checkout spec fails with ECONNREFUSED: the mock payment server isn't up yet.",
        "Had to rerun CI twice, the checkout end-to-end test raced the fake payment gateway's startup.",
    ],
]


@pytest.mark.parametrize("imported", [False, True])
def test_a_trouble_told_in_three_ways_is_a_pattern_and_a_backlog_item(project, imported):
    texts = [text for tellings in zip(*TROUBLES, strict=True) for text in tellings]
    for day, text in enumerate([*texts, "The checkout page loses the coupon when the user goes back."], 1):
        if imported:
            note(project, f"m-{day}", text, day, type="gotcha")
        else:
            project.oak.remember(text, type="gotcha", session=f"s-{day}")
    assert [item.evidence_count for item in project.oak.consolidate().drafted] == [3, 3]
    patterns = project.oak.patterns().results
    groups = [{project.oak.show(id).body for id in each.evidence} for each in patterns]
    assert sorted(map(sorted, groups)) == sorted(map(sorted, TROUBLES))
    assert len(project.oak.memories().results) == 7
    told = " ".join(text for each in patterns for text in (each.summary, *each.suggested_actions))
    assert all(tellings[2] in told for tellings in TROUBLES)


def test_two_troubles_of_one_tool_are_not_grouped(project):
    for day, text in enumerate(
        (
            "Terraform apply hangs on a stale lock\n\nThe staging pipeline leaves one when it is cancelled.",
            "Terraform apply recreates the bucket after a rename\n\nThe staging pipeline lost its uploads.",
        ),
        1,
    ):
        note(project, f"m-{day}", text, day, type="gotcha")
    done = project.oak.consolidate()
    assert (done.grouped, done.drafted) == ((), ())


def test_troubles_that_share_a_name_of_several_words_are_not_grouped(project):
    texts = ["Undo in the rich text editor drops a paragraph", "The rich text editor strips pasted tables"]
    assert [project.oak.remember(text, type="gotcha").confirms for text in texts] == [(), ()]


def test_a_word_or_two_with_each_of_two_reports_does_not_make_a_group(project):
    texts = [
        "Shell scripts checked out on Windows get CRLF endings and fail in the Docker image.",
        "The Jenkins agents' disks fill up with dangling Docker images.",
        'Build failed with "no space left on device"; docker system prune on the Jenkins node fixed it.',
    ]
    saved = [project.oak.remember(text, type="gotcha") for text in texts]
    assert project.oak.explain(saved[0].id).evidence == (saved[0].id,)


def test_a_report_of_another_trouble_stops_counting_for_a_draft(project):
    for day, text in enumerate(TROUBLES[0], 1):
        note(project, f"m-{day}", text, day, type="gotcha")
    project.oak.consolidate()
    project.oak.answer("m-3", "neither", ["m-1", "m-2"])
    (item,) = project.oak.backlog().results
    assert ([each.id for each in item.evidence], item.evidence_count) == (["m-1", "m-2"], 2)


def test_what_comes_from_the_journal_goes_to_the_inbox_and_not_to_git(project):
    project.run("work", "deviation", "Pinned urllib3 because botocore breaks on 2.x", "--session", "one")
    done = project.json("consolidate")
    assert (done["proposed"], done["commit"]) == (1, None)
    assert "urllib3" in project.run("inbox").out
    assert project.git("status", "--porcelain") == ""


def test_long_notes_that_share_only_a_template_are_not_repeats(project):
    steps = "Open the app, sign in as a customer, add an item to the basket and go to the checkout page. " * 5
    titles = ["Camera crashes on launch", "Picker lacks columns", "The camera crashes on launch"]
    header = "---\nid: m-{0}\ntype: gotcha\ncreated: 2026-01-0{0}\n---\n# {1}\n\n"
    notes = {f"oak/memories/{n}.md": header.format(n, title) + steps for n, title in enumerate(titles, 1)}
    project.commit("Notes", notes)
    assert [(link.id, link.to) for link in project.oak.consolidate().grouped] == [("m-3", "m-1")]


def test_a_pair_that_came_to_nothing_is_judged_again_once_one_of_them_is_edited(project):
    def write(name, day, text):
        header = f"id: m-{name}\ncreated: 2027-01-0{day}T00:00:00Z"
        project.write(f"oak/memories/{name}.md", f"---\n{header}\n---\n# {text}\n")

    write("old", 1, "The billing timeout is 30 seconds")
    write("new", 2, "The search timeout is 45 seconds")
    assert project.json("consolidate", "--dry-run")["contradictions"] == []
    write("new", 2, "The billing timeout is 45 seconds")
    for _ in range(2):
        (conflict,) = project.json("consolidate", "--dry-run")["contradictions"]
        assert (conflict["id"], conflict["to"]) == ("m-new", "m-old")


def test_what_the_inbox_found_by_search_does_not_change_what_is_committed(untidy):
    untidy.json("inbox")
    note(untidy, "m-slow", "The billing service times out after 45 seconds.", 7)
    untidy.commit("Import another")
    clone = untidy.clone("clone")
    for _ in range(2):  # found, and then kept
        assert "m-slow" in [each["target"] for each in untidy.json("inbox", "--kind", "pair")["results"]]
    assert untidy.json("consolidate", "--dry-run") == clone.json("consolidate", "--dry-run")
