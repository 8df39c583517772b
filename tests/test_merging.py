"""Two branches change the same record."""

import re
import runpy
from pathlib import Path

import pytest

from oakgit.records import edit
from oakgit.records.model import LINKS, Record, Transition

PATH = "oak/memories/note.md"
BODY = "# Uploads stall\n\nFirst.\n\nSecond.\n\nThird.\n"


def note(header, body=BODY):
    return f"---\nid: m-note\n{header}\n---\n{body}"


def collide(project, base, ours, theirs, how=("merge",)):
    project.commit("Base", {PATH: base})
    project.git("branch", "other")
    for branch, text in (("other", theirs), ("main", ours)):
        project.git("switch", branch)
        project.write(PATH, text) if text else project.git("rm", PATH)
        project.commit(f"On {branch}")
    project.git(*how, "other", check=False)


def unmerged(project):
    return project.git("diff", "--name-only", "--diff-filter=U")


EARLIER = "status: resolved\nresolved: {at: 2027-01-01T10:00:00Z, by: Lin}\ntags: [a, b]\nfiles: [x.py]"
LATER = (
    "# why\nstatus: superseded\nresolved: {at: 2027-01-02T10:00:00Z, by: Sam}\ntags: [a, c]\nfiles: [y.py]"
)


@pytest.mark.parametrize("how", [("merge",), ("rebase",), ("merge", "--squash")])
def test_lists_unite_and_the_later_transition_wins(project, how):
    first, last = BODY.replace("First", "1st"), BODY.replace("Third", "3rd")
    collide(project, note("status: active\ntags: [a]"), note(EARLIER, first), note(LATER, last), how)
    assert project.json("merge", "--dry-run")["settled"] and unmerged(project) == PATH
    assert "the later transition won: superseded, over resolved" in project.run("merge").out
    record = project.oak.show("m-note")
    assert (record.status, record.resolved.by, unmerged(project)) == ("superseded", "Sam", "")
    assert (set(record.tags), set(record.files)) == ({"a", "b", "c"}, {"x.py", "y.py"})
    assert record.body == "1st.\n\nSecond.\n\n3rd."


def test_a_clash_in_the_text_is_left_with_the_header_settled(project):
    ours, theirs = BODY.replace("Second", "Ours"), BODY.replace("Second", "Theirs")
    collide(project, note("tags: [a]"), note("tags: [a, b]", ours), note("tags: [a, c]", theirs))
    for _ in range(2):
        project.run("merge", code=1)
        text = project.read(PATH)
        assert "tags: [a, b, c]" in text and "<<<<<<< ours\nOurs.\n=======\nTheirs.\n>>>>>>> theirs" in text
    project.write(PATH, mine := text.replace("Ours.", "Half settled."))
    assert "edited since" in project.run("merge", code=1).out
    assert (project.read(PATH), unmerged(project)) == (mine, PATH)


def test_two_values_for_one_field_are_for_a_person(project):
    collide(project, *(note(f"importance: {n}\ntags: [t{n}]") for n in (5, 7, 9)))
    project.run("merge", code=1)
    assert "importance: 7\n=======\nimportance: 9\n" in project.read(PATH)


@pytest.mark.parametrize(
    ("kept", "left"), [(note("status: resolved"), ""), (note("status: active", "# New\n"), PATH)]
)
def test_a_deletion_stands_only_against_closing(project, kept, left):
    collide(project, note("status: active"), None, kept)
    project.run("merge", code=int(bool(left)))
    assert (unmerged(project), (project.root / PATH).exists()) == (left, bool(left))


def test_the_driver_settles_inside_git_and_can_be_removed(project):
    project.run("merge", "--install")
    collide(project, note("status: active\ntags: [a]"), note(EARLIER), note(LATER))
    assert project.git("status", "--short") == "" and project.oak.show("m-note").status == "superseded"
    project.run("merge", "--uninstall")
    project.git("reset", "--hard", "HEAD^")
    project.git("merge", "other", check=False)
    assert unmerged(project) == PATH


def test_a_driver_whose_oak_has_gone_is_a_plain_merge(project):
    project.run("merge", "--install")
    project.git("config", "merge.oak.driver", "/gone" + project.git("config", "merge.oak.driver"))
    collide(project, note("tags: [a]"), note("tags: [a, b]"), note("tags: [a, c]"))
    assert unmerged(project) == PATH and "[a, c]" in project.read(PATH)


def test_three_clones_end_with_the_same_knowledge(tmp_path):
    module = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "three_clones.py"))
    simulation = module["Simulation"](str(tmp_path), seed=1)
    assert simulation.run(50) == []
    assert simulation.counts["needed oak merge"] > 0


def test_resolving_a_deleted_record_never_resolves_a_new_one_that_looks_like_it(project):
    alike = {"type": "gotcha", "files": "README.md", "session": "5b1e0c52-77aa-4c1e-9d0e-0f3f2f6a9b10"}
    old = project.oak.remember("Carts expire", **alike)
    project.git("switch", "-c", "other")
    project.oak.resolve(old.id)
    project.git("switch", "main")
    project.oak.delete(old.id)
    new = project.oak.remember("Logos scale", **alike)
    project.git("merge", "other", check=False)
    assert f"git took this for {old.id}" in project.run("merge").out
    assert [
        (each["id"], each["status"]) for each in project.json("memories", "--status", "all")["results"]
    ] == [(new.id, "active")]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_hand_written_note_that_both_sides_gave_a_header(project, newline):
    project.commit("Note", {PATH: BODY.replace("\n", newline)})
    id = project.json("memories")["results"][0]["id"]
    project.git("switch", "-c", "other")
    project.oak.resolve(id)
    project.git("switch", "main")
    project.oak.tag(id, add="proxy")
    project.git("merge", "other", check=False)
    project.run("merge")
    record = project.oak.show(id)
    assert (record.status, record.tags, unmerged(project)) == ("resolved", ("proxy",), "")
    assert project.read(PATH).endswith(BODY.replace("\n", newline))


ALIKE = {"type": "gotcha", "files": "README.md", "session": "5b1e0c52-77aa-4c1e-9d0e-0f3f2f6a9b10"}


def remember_as_0_1(project, text):
    """oak 0.1 wrote blank lines in place of dividers."""
    saved = project.oak.remember(text, **ALIKE)
    project.commit("As before", {saved.path: re.sub("#[.~]{16}", "", project.read(saved.path))})
    return saved


def replace_on_main(project):
    old = remember_as_0_1(project, "Carts expire")
    project.git("branch", "other")
    project.oak.delete(old.id)
    new = remember_as_0_1(project, "Logos scale")
    project.git("switch", "other")
    return old, new


def replace_while_another_branch_edits(project):
    """oak 0.1 makes the edit too."""
    old, new = replace_on_main(project)
    project.write(old.path, project.read(old.path).replace("type: gotcha", "type: decision"))
    project.git("commit", "--all", "-m", "oak: edit", "--trailer", f"Oak-Id: {old.id}")
    return old, new


COMMANDS = [
    ("edit", "--type", "decision"),
    ("tag", "--add", "shop"),
    ("edit", "--importance", "9"),
    ("edit", "--context", "At checkout"),
    ("edit", "--file", "README.md", "--file", "src/**"),
    ("confirm",),
    ("archive",),
    ("resolve",),
]


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_plain_git_never_gives_an_edit_to_a_new_record_of_oak_0_1(project, command):
    old, _ = replace_on_main(project)
    project.run(*command, old.id)
    project.git("merge", "main", check=False)
    assert unmerged(project)


def test_plain_git_merges_edits_to_different_fields_of_a_record_of_oak_0_1(project):
    saved = remember_as_0_1(project, "Carts expire")
    for number, command in enumerate(COMMANDS):
        project.git("switch", "-c", f"edit-{number}", "main")
        project.run(*command, saved.id)
    for number in range(len(COMMANDS)):
        project.git("merge", f"edit-{number}")
    record = project.oak.show(saved.id)
    assert (record.type, record.tags, record.importance) == ("decision", ("shop",), 9)
    assert (record.context, record.files, record.status) == (
        "At checkout",
        ("README.md", "src/**"),
        "resolved",
    )
    assert record.confirmed and record.archived


def test_an_archiving_by_oak_0_1_and_a_later_versions_edit_are_settled(project):
    saved = remember_as_0_1(project, "Carts expire")
    project.git("switch", "-c", "other")
    project.commit("Archive", {saved.path: project.read(saved.path).replace("id:", "archived: true\nid:")})
    project.git("switch", "main")
    project.oak.tag(saved.id, add="shop")
    project.git("merge", "other", check=False)
    project.run("merge")
    record = project.oak.show(saved.id)
    assert (record.archived, record.tags, unmerged(project)) == (True, ("shop",), "")


EDITS = {
    "type": {"type": "decision"},
    "tags": {"tags": ["shop"]},
    "importance": {"importance": 9},
    "context": {"context": "At checkout"},
    "another anchor": {"files": ["README.md", "src/**"]},
    "no anchor": {"files": [], "fingerprints": {}},
    "confirmed": {"confirmed": Transition("2027-02-01T10:00:00Z", "Lin Example")},
    "archived": {"archived": True},
    "status": {"status": "resolved"},
    "title": {"title": "Baskets expire"},
    "body": {"body": "After a week."},
    "another key": {"ticket": "SHOP-1"},
    **{link: {link: ["m-other"]} for link in LINKS},
}


@pytest.mark.parametrize("name", EDITS)
def test_plain_git_never_gives_an_edit_of_a_deleted_record_to_a_new_one(project, name):
    alike = {"created": "2027-01-01T10:00:00Z", "author": "Ada Example", "agent": "claude-code"}
    alike |= ALIKE | {"files": ("README.md",), "fingerprints": {"README.md": "db51515c67-231ec9dfca"}}
    old, new = (
        edit.render(Record(id, PATH, title, **alike)) for id, title in [("m-1", "Carts"), ("m-2", "Logos")]
    )
    project.commit("Remember", {PATH: old})
    project.git("switch", "--quiet", "-c", "other")
    project.commit("Edit", {PATH: edit.change(PATH, old, EDITS[name])})
    project.git("switch", "--quiet", "main")
    (project.root / PATH).unlink()
    project.commit("Replace", {"oak/memories/logos-m-2.md": new})
    project.git("merge", "other", check=False)
    assert unmerged(project)


def join(project, how):
    if how == "squash":
        project.git("switch", "main")
        project.git("merge", "--squash", "other")
        project.git("commit", "--no-edit")
    else:
        project.git(how, "main")


@pytest.mark.parametrize("how", ["merge", "rebase", "squash"])
def test_check_fails_while_a_record_holds_a_change_that_was_made_to_another(project, how):
    old, new = replace_while_another_branch_edits(project)
    join(project, how)
    project.oak.tag(new.id, add="unrelated")
    (problem,) = project.json("check", code=1)["problems"]
    assert (problem["kind"], problem["id"]) == ("crossed", new.id)
    assert old.path in problem["message"] and "change of type" in problem["message"]
    project.oak.edit(new.id, type="gotcha")
    project.run("check", "--strict")
    project.oak.edit(new.id, type="decision")
    project.run("check", "--strict")


def test_confirming_a_record_keeps_a_change_that_was_carried_to_it(project):
    _, new = replace_while_another_branch_edits(project)
    join(project, "merge")
    project.oak.confirm(new.id)
    project.run("check", "--strict")


def test_review_warns_of_a_change_to_a_record_that_the_base_has_deleted(project):
    old, _ = replace_while_another_branch_edits(project)
    (warning,) = project.json("review", "main")["warnings"]
    assert (warning["kind"], warning["id"]) == ("deleted", old.id)


def test_the_driver_gives_no_change_to_the_wrong_record(project):
    project.run("merge", "--install")
    old, new = replace_while_another_branch_edits(project)
    project.git("merge", "main", check=False)
    assert f"git took this for {old.id}" in project.run("merge", code=1).out
    assert project.oak.show(new.id).type == "gotcha"


def test_a_record_that_was_renamed_by_hand_takes_the_other_branch_s_change(project):
    saved = project.oak.remember("Carts expire")
    project.git("branch", "other")
    project.git("mv", saved.path, f"oak/memories/baskets-{saved.id}.md")
    project.commit("Rename")
    project.git("switch", "other")
    project.oak.edit(saved.id, importance=9)
    project.git("merge", "main")
    assert (project.oak.show(saved.id).importance, project.json("check")["warnings"]) == (9, [])


def test_plain_git_merges_a_confirmation_with_a_new_anchor(project):
    saved = project.oak.remember("Carts expire", files="README.md")
    project.git("branch", "other")
    project.oak.confirm(saved.id)
    project.git("switch", "other")
    project.oak.edit(saved.id, files=["README.md", "src/*.py"])
    project.git("merge", "main")
    record = project.oak.show(saved.id)
    assert record.confirmed and record.files == ("README.md", "src/*.py")


def test_merge_during_a_bisect_advises_no_command(project):
    first = project.git("rev-parse", "HEAD")
    project.commit("Two", {"a": "2"})
    project.commit("Three", {"a": "3"})
    project.git("bisect", "start", "HEAD", first)
    assert project.json("merge")["next"] is None
