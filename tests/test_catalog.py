"""Files are the truth: whatever happens to them, or to the index, shows in the next command."""

import os
import random
import shutil
import subprocess
import sys

import pytest
from conftest import Project

from oakgit import Filter, Oak, OakError, cores
from oakgit.store.filters import EVERYTHING


def titles(oak, **options):
    return sorted(record.title for record in oak.memories(**options).results)


def test_hand_edits_and_checkouts_show_at_once(project):
    project.commit("One", {"oak/memories/a.md": "# First"})
    assert titles(project.oak) == ["First"]
    file = project.root / "oak/memories/a.md"
    stats = file.stat()
    file.write_text("# Fixed")
    os.utime(file, ns=(stats.st_atime_ns, stats.st_mtime_ns))
    assert titles(project.oak) == ["Fixed"]
    project.commit("Two", {"oak/memories/deep/er/B.MD": "# Second"})
    assert titles(project.oak) == ["Fixed", "Second"]
    assert titles(project.oak, at="HEAD~1") == ["First"]
    project.git("checkout", "--quiet", "HEAD~2")
    assert titles(project.oak) == []
    assert titles(project.oak, at="main") == ["Fixed", "Second"]


def test_one_bad_file_costs_one_file(project):
    project.write("oak/memories/good.md", "---\nid: m-same\n---\n# Good")
    project.write("oak/memories/good copy.md", "---\nid: m-same\n---\n# Copy")
    project.write("oak/memories/latin.md", "# Ok\ncaf\xe9".encode("latin-1"))
    project.write("oak/memories/torn.md", "# Torn\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n")
    ran = project.run("memories", "--json")
    assert [record["title"] for record in ran.json["results"]] == ["Good"]
    assert all(place in ran.err for place in ("good copy.md:1: duplicate id", "latin.md:2", "torn.md:2"))
    (project.root / "oak/memories/good.md").unlink()
    assert titles(project.oak) == ["Copy"]


def test_a_conflict_inside_fenced_code_is_still_a_conflict(project):
    project.commit("Base", {"oak/memories/a.md": "# Run\n```\nmake\n```\n"})
    project.git("switch", "--quiet", "-c", "other")
    project.commit("Theirs", {"oak/memories/a.md": "# Run\n```\nmake all\n```\n"})
    project.git("switch", "--quiet", "main")
    project.commit("Ours", {"oak/memories/a.md": "# Run\n```\nmake test\n```\n"})
    project.git("merge", "other", check=False)
    assert titles(project.oak) == []
    assert project.oak.status().problems[0].line == 3


@pytest.mark.parametrize("damage", ["delete", "truncate", "garble", "garble the middle"])
def test_a_damaged_catalog_is_rebuilt(project, damage):
    project.commit("Notes", {f"oak/memories/{number}.md": f"# Note {number}" for number in range(50)})
    project.spawn("memories")
    database = project.root / ".oak/index/cache.db"
    data = database.read_bytes()
    if damage == "delete":
        shutil.rmtree(project.root / ".oak")
    else:
        middle = data[:8192] + b"\x07" * (len(data) - 8192)
        database.write_bytes({"truncate": data[:5000], "garble": b"junk" * 999}.get(damage, middle))
    assert project.json("memories")["total"] == 50


def test_a_clone_cannot_make_oak_follow_a_link(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "private.md").write_text("# Private")
    project.write("oak/memories/real.md", "# Real")
    (project.root / "oak/memories/file.md").symlink_to(outside / "private.md")
    (project.root / "oak/memories/folder").symlink_to(outside)
    project.write(".oak/config.yaml", "sources: ['../outside/**', 'oak/memories/folder/*.md', '/etc/**']")
    assert titles(project.oak, where=Filter(kinds=("memory", "source"))) == ["Real"]
    (project.root / ".oak/index/stray").symlink_to(outside)
    with pytest.raises(OakError, match="symbolic link"):
        Oak(project.root).remember("Anything")
    assert [path.name for path in outside.iterdir()] == ["private.md"]


def test_derived_files_never_reach_git(project):
    project.oak.remember("Cron runs in UTC")
    for command in (["search", "cron", "-t", "all"], ["search", "cron", "--at", "HEAD"], ["sql", "SELECT 1"]):
        project.run(*command)
    assert project.git("status", "--porcelain", "--untracked-files=all") == ""


def test_sources_are_searched_where_they_lie_and_never_written(project):
    project.commit(
        "Docs",
        {
            ".oak/config.yaml": "sources: [docs/adr/**, CLAUDE.md]\n",
            ".gitignore": "draft.md\n",
            "docs/adr/1.md": "# Use Kafka for events\n\n## Status\n\nSuperseded by 2\n",
            "docs/adr/2.md": "# Use NATS for events\n\nStatus: accepted\n",
            "docs/adr/draft.md": "# Use pigeons for events\n",
            "docs/other.md": "# Events elsewhere\n",
        },
    )
    for options in ([], ["--at", "HEAD"]):
        hits = project.json("search", "events", *options)["results"]
        assert [hit["path"] for hit in hits] == ["docs/adr/2.md"]
    assert "only reads" in project.run("resolve", hits[0]["id"], code=1).err


@pytest.mark.parametrize("place", ["revision", "worktree"])
def test_a_revision_or_worktree_indexes_only_what_differs(project, place):
    notes = {f"oak/memories/{name}.md": f"# Rule {name}" for name in ("kept", "edited", "deleted")}
    then = project.commit("Then", notes)
    project.git("rm", "--quiet", "oak/memories/deleted.md")
    project.commit("Now", {"oak/memories/edited.md": "# Rule reworded", "oak/memories/new.md": "# Rule new"})
    project.oak.resolve("oak/memories/new.md")
    project.oak.search("rule")
    project.git("worktree", "add", "--quiet", "--detach", "../then", then)
    indexed = []

    def progress(items, label, total=None):
        indexed.append(total if label == "Indexing" else 0)
        return items

    oak = Oak(project.root if place == "revision" else project.root.parent / "then", progress=progress)
    at = then if place == "revision" else None
    found = oak.search("rule", at=at).results
    assert sum(indexed) == (2 if at else 3)  # a worktree also indexes what its siblings have added
    fresh = Project(project.root.parent / "then").clone("fresh").oak
    scores = {hit.id: hit.score for hit in fresh.search("rule").results}
    assert {hit.id: hit.score for hit in found} == pytest.approx(scores, abs=0.02)
    assert oak.memories(at=at) == fresh.memories()
    assert titles(project.oak) == ["Rule kept", "Rule reworded"]


def test_an_updated_catalog_equals_a_rebuilt_one(project):
    chance = random.Random(7)
    for step in range(60):
        file = project.root / f"oak/memories/{chance.choice('xy')}/{chance.randrange(6)}.md"
        header = f"id: m-{chance.randrange(9)}\ncreated: 2027-01-0{chance.randint(1, 9)}\nauthor: A\n"
        header += chance.choice(
            ["", "status: resolved\n", f"supersedes: m-{chance.randrange(9)}\n", "tags: [\n"]
        )
        if file.exists() and chance.random() < 0.3:
            file.unlink()
        else:
            project.write(file, f"---\n{header}---\n# Step {step}")
        catalog = project.store.catalog()
        if step % 6 == 5:
            updated = catalog.select(EVERYTHING), catalog.count(Filter()), list(map(str, catalog.problems()))
            catalog.rebuild()
            assert updated == (
                catalog.select(EVERYTHING),
                catalog.count(Filter()),
                list(map(str, catalog.problems())),
            )


def test_a_catalog_read_on_several_cores_equals_one_read_on_one(project):
    for number in range(1200):
        header = "tags: [" if number % 250 == 1 else f"created: 2027-01-01\nauthor: Lin\ntags: t{number % 7}"
        project.write(f"oak/memories/{number}.md", f"---\n{header}\n---\n# Note {number}\n")
    ran = project.spawn("memories", "-n", 2000, "--json")
    assert len(ran.json["results"]) == 1195 and "2 more problems" in ran.err
    shutil.rmtree(project.root / ".oak")
    assert project.run("memories", "-n", 2000, "--json") == ran


def test_a_command_sees_what_was_written_while_it_waited_for_its_input(project):
    project.run("memories")
    command = [sys.executable, "-m", "oakgit", "remember", "-", "--supersedes", "m-five"]
    with subprocess.Popen(command, cwd=project.root, stdin=subprocess.PIPE) as oak:
        oak.stdin.write(b"Tokens last ten minutes" + b" " * 200_000)  # more than a pipe holds: oak is reading
        project.write("oak/memories/five.md", "---\nid: m-five\n---\n# Tokens last five minutes\n")
    assert project.json("show", "m-five")["status"] == "superseded"


def test_the_work_of_a_killed_child_is_done_again():
    program = """
import os, signal
from oakgit import cores
cores.may_fork, parent = True, os.getpid()
def double(number):
    if number == 700 and os.getpid() != parent:
        os.kill(os.getpid(), signal.SIGKILL)
    return number * 2
print(list(cores.parallel_map(double, range(2000))) == list(range(0, 4000, 2)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True\n"


def test_the_work_is_done_here_if_the_system_refuses_a_fork(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(cores, "may_fork", True)
    monkeypatch.setattr(os, "fork", refuse)
    assert list(cores.parallel_map(str, range(2000))) == list(map(str, range(2000)))


def test_a_file_whose_name_is_not_utf8_is_reported(project):
    project.write(os.fsdecode(b"oak/memories/caf\xe9.md"), "# Queue jobs\n")
    assert "give it a plain UTF-8 name" in project.run("memories").err


def test_a_command_sees_an_edit_in_any_of_many_folders(project):
    paths = [f"oak/memories/{number}/note.md" for number in range(60)]
    project.commit("Notes", dict.fromkeys(paths, "# Old\n"))
    for title in ("Old", "New"):
        for path in paths:
            project.write(path, f"# {title}\n")
        listed = project.spawn("memories", "-n", 99, "--json").json["results"]
        assert [each["title"] for each in listed] == [title] * 60
