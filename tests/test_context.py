"""The memories that matter reach the agent: for a long task, the code that it touches, and its errors."""

import json

import pytest
from agent_payloads import ClaudeCode, Codex, send

SOURCE = "src/billing/invoice.py"
CODE = (
    "def round_lines(lines):\n    return [round(line, 2) for line in lines]\n"
    + "\n" * 80
    + "def _apply_credit(total, credit):\n    return total - credit\n"
)
TASK = """Invoices in Swiss francs are off by a few rappen

A customer in Basel reports that the total on their invoice differs from the sum that their accountant gets.
It seems to happen only for invoices with many lines and a percentage discount, where rounding to five
rappen comes in. Please find out where the rounding happens, make the total agree with the lines, and add a
regression test with the customer's figures. Keep the PDF layout as it is, since marketing signed it off last
week, and don't touch the export to the ledger, which somebody else is rewriting on another branch."""
FOREIGN = """Scrolling stutters in the photo gallery on older tablets

When an album holds several hundred pictures, flinging through the grid drops frames and sometimes shows grey
tiles for a second. The profiler blames thumbnail decoding on the main thread, and the view holder seems to be
inflated anew for each cell. Please move decoding to a background pool, reuse the holders, and add a test that
scrolls an album of a thousand pictures. See README.md and src/gallery/grid.kt for how the screen is built."""


@pytest.fixture
def claude(project):
    project.commit("Add code", {SOURCE: CODE, "README.md": "# Shop\n"})
    project.run("init")
    note(project, "sessions", "Sessions are kept in Redis for two weeks.")
    note(project, "readme", "The badges at the top are generated.", files=["README.md"])
    return ClaudeCode(project.root)


def note(project, id, text, type="decision", **header):
    fields = "".join(f"{key}: {json.dumps(value)}\n" for key, value in header.items())
    project.write(f"oak/memories/{id}.md", f"---\nid: {id}\ntype: {type}\n{fields}---\n{text}\n")


def told_ids(text):
    return [line[3:].partition("]")[0] for line in text.splitlines() if line.startswith("- [")]


def rounding(project, **header):
    text = "Invoices in Swiss francs are rounded to five rappen on the total, after any percentage discount."
    note(project, "m-rounding", text, **header)


def test_a_long_task_gets_the_same_memories_from_the_hook_and_from_context(project, claude):
    rounding(project, related=["m-decimals"])
    note(project, "m-decimals", "Money is never a float.")
    told = told_ids(send(project, claude, claude.prompt(TASK)))
    assert told == ["m-rounding", "m-decimals"]
    assert [each["id"] for each in project.json("context", TASK)["memories"]] == told


def test_a_task_from_another_project_and_chatter_get_nothing(project, claude):
    rounding(project)
    note(project, "commits", "Run the tests before you commit.")
    for prompt in (FOREIGN, "yes please go ahead", "undo the last step", "run the tests and commit"):
        assert send(project, claude, claude.prompt(prompt)) == ""


def test_the_best_few_come_in_full_and_the_rest_as_a_line(project, claude):
    for number in range(8):
        story = "# Swiss francs: rounding to five rappen on invoices with a percentage discount\n\n"
        note(project, f"case-{number}", story + "It took a while to find. " * 12 + "The end.")
    told = send(project, claude, claude.prompt(TASK))
    heading, *lines = told.splitlines()
    assert "oak_fetch" in heading
    assert [line.endswith("The end.") for line in lines] == [True] * 3 + [False] * 5
    assert all("five rappen" in line for line in lines)


def test_a_file_brings_memories_of_any_type_and_the_journal_says_why(project, claude):
    note(project, "credit", "Credit is applied after tax.", files=[SOURCE])
    assert f"[credit] decision on {SOURCE}:" in send(project, claude, claude.read(SOURCE))
    (log,) = project.root.glob(".git/oak/injected/*.jsonl")
    assert json.loads(log.read_text().split()[-1])["why"] == {"credit": ["anchor", SOURCE]}


def test_a_crowded_file_gives_a_few_however_often_it_is_touched(project, claude):
    for number in range(9):
        note(project, f"rule-{number}", f"Rule {number}.", files=[SOURCE], importance=number + 1)
    told = send(project, claude, [*claude.read(SOURCE), *claude.edit(SOURCE), *claude.read(SOURCE)])
    assert told_ids(told) == ["rule-8", "rule-7"]


def test_a_gotcha_on_a_large_folder_stays_out_of_a_task_that_it_has_no_part_in(project, claude):
    project.commit("Grow", {f"src/views/page_{number}.py": "" for number in range(30)})
    rounding(project)
    note(project, "icons", "Sprites must be square.", "gotcha", files=["src"])
    assert told_ids(send(project, claude, [*claude.prompt(TASK), *claude.read(SOURCE)])) == ["m-rounding"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", {"file_path": SOURCE, "offset": 80, "limit": 10}),
        ("Edit", {"file_path": SOURCE, "old_string": "total", "new_string": "total - credit"}),
        ("Bash", {"command": f"sed -n '80,90p' {SOURCE}"}),
    ],
)
def test_some_lines_bring_the_memories_about_those_lines(project, claude, tool, arguments):
    note(project, "lines", "Halves go to even.", "gotcha", files=[f"{SOURCE}#round_lines"])
    note(project, "credit", "It may go negative.", files=[f"{SOURCE}#_apply_credit"])
    assert told_ids(send(project, claude, claude.call(tool, arguments, "ok"))) == ["credit"]
    assert told_ids(send(project, claude, claude.read(SOURCE))) == ["lines"]


@pytest.mark.parametrize("anchor", [f"{SOURCE}#_apply_credit", SOURCE])
@pytest.mark.parametrize("task", ["tidy up _apply_credit", "tidy up invoice.py", f"tidy up {SOURCE}"])
def test_a_symbol_or_a_path_in_the_task_counts_as_an_anchor(project, claude, anchor, task):
    note(project, "negative", "The result may go below zero.", files=[anchor])
    assert told_ids(send(project, claude, claude.prompt(task))) == ["negative"]


def test_a_note_says_the_anchor_that_its_writer_gave(project, claude):
    project.run("remember", "`round_lines` rounds halves to even", "-t", "gotcha", "--file", SOURCE)
    assert f"gotcha on {SOURCE}:" in send(project, claude, claude.read(SOURCE))


def test_a_failed_command_brings_the_memory_that_describes_its_error(project, claude):
    note(
        project, "locks", 'Parallel workers fail with "database is locked". Give each its own file.', "gotcha"
    )
    noise = "".join(f"tests/test_invoice.py::test_case_{number} PASSED\n" for number in range(400))
    output = f"{noise}E   sqlite3.OperationalError: database is locked\n1 failed in 2.31s"

    def failure(error):
        call = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_use_id": error[-20:]}
        return [claude.event("PostToolUseFailure", error=f"Exit code 1\n{error}", **call)]

    assert send(project, claude, failure(f"{noise}E   KeyError: the file has no such worker")) == ""
    assert send(project, claude, claude.call("Bash", {"command": "tail app.log | wc"}, output)) == ""
    assert told_ids(send(project, claude, failure(output))) == ["locks"]
    codex = Codex(project.root, "other")
    assert "[locks]" in send(
        project, codex, codex.call("Bash", {"command": "pytest"}, f"Exit code: 1\n{output}")
    )


def test_linked_repeats_take_one_place(project, claude):
    rounding(project, files=[SOURCE])
    for number in range(12):
        text = "Swiss francs on invoices are rounded to five rappen, on the total."
        note(project, f"again-{number}", text, "gotcha", confirms=["m-rounding"], files=[SOURCE])
    note(project, "other", "Rounding Swiss francs for the ledger is the bank's job.")
    told = told_ids(send(project, claude, [*claude.prompt("rounding Swiss francs"), *claude.read(SOURCE)]))
    assert len(told) == 2 and "other" in told
    assert len(project.json("context", "rounding Swiss francs", "-f", SOURCE)["memories"]) == 2


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize(("status", "said"), [("Proposed", "proposal"), ("Rejected", "rejected")])
def test_a_decision_that_was_never_adopted_is_told_as_what_it_is(project, claude, status, said, in_place):
    text = f"# 7. Use GraphQL for the partner gateway\n\n## Status\n\n{status}\n\n## Context\n\nMany calls.\n"
    project.commit("Decide", {"docs/adr/0007-graphql.md": text})
    if in_place:
        project.write(".oak/config.yaml", "sources: [docs/adr]\n")
    else:
        project.run("import", "docs/adr")
    topic = "GraphQL for the partner gateway"
    assert said in send(project, claude, claude.prompt(f"Should we use {topic}?")).split(":")[0]
    assert said in project.run("context", topic).out
    advice = project.run("learnings", "context", topic).out
    assert said in advice and "Keep to this" not in advice


def test_review_lists_what_bears_on_a_small_change_and_little_else(project, claude):
    note(project, "cents", "`round_lines` must keep two places: the bank refuses more.")
    for number in range(12):
        note(project, f"rule-{number}", f"Rule {number} of the tax office.", files=[SOURCE])
    note(project, "passing", "# Logins expire\n\nAs README.md says.", files=["README.md"])
    base = project.commit("Notes")
    project.commit("Rename", {SOURCE: CODE.replace("round_lines(lines)", "round_lines(lines, places)")})
    assert [each["id"] for each in project.json("review", base)["affected"]] == ["cents"]
    project.commit("Reword", {"README.md": "# The shop\n"})
    assert "passing" not in project.run("review", "HEAD~1").out


def test_review_shows_an_added_memorys_text_once(project, claude):
    base = project.commit("Notes")
    first = "When the scheduler restarts in the middle of a long export, " * 2 + "its lock file stays."
    project.run("remember", f"{first} Delete it by hand.")
    for form in ("text", "markdown"):
        said = project.run("review", base, "--format", form).out
        assert "Delete it by hand" in said and said.count("When the scheduler") == 2


def test_an_import_anchors_a_note_to_what_it_names_and_a_second_import_keeps_that(project, claude):
    def source(text):
        entry = {
            "id": "mx-1a2b3c",
            "type": "convention",
            "content": text,
            "recorded_at": "2026-05-01T10:00:00Z",
        }
        project.write(".mulch/expertise/billing.jsonl", json.dumps(entry))
        return project.json("import", ".mulch/expertise")

    text = "Credit notes go through _apply_credit, and README.md lists the rules."
    source(text)
    anchors = ["README.md", f"{SOURCE}#_apply_credit"]
    assert project.json("show", "mx-1a2b3c")["files"] == anchors
    assert source(text)["unchanged"] == 1
    assert not source(f"{text} Always.")["warnings"]
    assert project.json("show", "mx-1a2b3c")["files"] == anchors
    project.commit("Clamp", {SOURCE: CODE.replace("total - credit", "max(total - credit, 0)")})
    assert "[mx-1a2b3c]" in send(project, claude, claude.read(SOURCE))
    assert project.json("stale")["results"] == []


def test_show_prints_a_first_sentence_once(project, claude):
    saved = project.json("remember", "Totals are rounded last. Rounding each line loses rappen.")
    shown = project.run("show", saved["id"]).out
    assert shown.count("Totals are rounded last") == 1
    assert "Totals are rounded last. Rounding each line loses rappen." in shown


def test_a_task_that_names_only_missing_files_waits_until_the_agent_reads_code(project, claude):
    text = "`round_lines` in invoice.py rounds Swiss francs to five rappen, after any percentage discount."
    note(project, "m-rounding", text)
    task = f"{TASK} See app/money/francs.rb and app/money/totals.rb."
    assert send(project, claude, claude.prompt(task)) == ""
    assert told_ids(send(project, claude, claude.read(SOURCE))) == ["m-rounding"]


def test_a_changelog_is_quoted_where_it_matches_under_that_version(project, claude):
    filler = "".join(f"- Tidied the layout of help page number {number}.\n" for number in range(30))
    fix = "- `drain_pager` closes the pipe when the pager exits early.\n"
    project.write(".oak/config.yaml", "sources: [CHANGES.md]\n")
    project.write("CHANGES.md", f"## Version 2.0\n\n{filler}\n## Version 1.0\n\n{filler}{fix}")
    told = project.run("context", "drain_pager hangs when the pager exits early").out
    assert "CHANGES: Version 1.0: " in told and "closes the pipe" in told
    assert "Version 2.0" not in told


def test_one_plain_word_gets_nothing_in_any_language(project, claude):
    note(project, "cache", "Спасибо Ане: кэш сбрасывается каждую ночь в три часа.")
    assert told_ids(send(project, claude, claude.prompt("Спасибо!"))) == []
    assert told_ids(send(project, claude, claude.prompt("почему кэш сбрасывается ночью?"))) == ["cache"]
