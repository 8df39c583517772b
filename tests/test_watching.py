"""A long-lived program watches the records, and misses no change though it lists only some folders."""

import shutil
import time

from oakgit import Oak
from oakgit.store import scan

NOTES = {f"oak/memories/{month}/note.md": f"# Note {month}\n" for month in ("a", "b", "c/deep")}


def titles(oak):
    return sorted(record.title for record in oak.memories().results)


def watched(project):
    project.commit("Notes", NOTES)
    oak = Oak(project.root)
    oak.watch()
    time.sleep(0.05)  # a file changed within the clock's last tick is always listed again
    assert titles(oak) == ["Note a", "Note b", "Note c/deep"]
    return oak


def test_what_git_and_oak_do_shows_at_once(project):
    project.git("branch", "bare")
    oak = watched(project)
    project.run("remember", "Written elsewhere")
    assert "Written elsewhere" in titles(oak)
    project.git("switch", "--quiet", "-c", "side")
    project.run("edit", "oak/memories/c/deep/note.md", "--title", "Note c")
    assert titles(oak) == ["Note a", "Note b", "Note c", "Written elsewhere"]
    project.git("switch", "--quiet", "-")
    assert titles(oak) == ["Note a", "Note b", "Note c/deep", "Written elsewhere"]
    project.git("switch", "--quiet", "bare")
    assert titles(oak) == []


def test_hand_edits_show_at_once(project):
    oak = watched(project)
    project.write("oak/memories/c/deep/note.md", "# Edited in place\n")
    assert titles(oak) == ["Edited in place", "Note a", "Note b"]
    shutil.rmtree(project.root / "oak/memories/a")
    project.write("oak/memories/new/deeper/note.md", "# New\n")
    assert titles(oak) == ["Edited in place", "New", "Note b"]
    project.write("oak/memories/new/deeper/note.md", "# Newer\n")
    assert titles(oak) == ["Edited in place", "Newer", "Note b"]


def test_only_the_folder_that_changed_is_listed_again(project, monkeypatch):
    monkeypatch.setattr("oakgit.store.watch._RECHECK_SECONDS", 1e12)
    oak, listed, listing = watched(project), set(), scan.listing
    monkeypatch.setattr(scan, "listing", lambda root, folder: listed.add(folder) or listing(root, folder))
    project.write("oak/memories/b/note.md", "# Edited\n")
    assert titles(oak) == ["Edited", "Note a", "Note c/deep"]
    assert {folder for folder in listed if folder.startswith("oak/memories")} == {"oak/memories/b"}


def test_a_replaced_file_shows_at_once(project):
    oak = project.oak
    saved = oak.remember("Carts expire weekly")
    oak.watch()
    for word in ("daily", "hourly", "yearly"):
        oak.show(saved.id), oak.show(saved.id)
        draft = project.write("draft", project.read(saved.path).rpartition(" ")[0] + f" {word}\n")
        draft.replace(project.root / saved.path)
        assert oak.show(saved.id).body == f"Carts expire {word}"


def test_a_program_that_keeps_asking_stops_listing_and_misses_no_edit(project, monkeypatch):
    monkeypatch.setattr("oakgit.store.watch._RECHECK_SECONDS", 1e12)
    project.commit("Notes", NOTES)
    oak, listed, listing = Oak(project.root), [], scan.listing
    for number in range(50):
        project.write("oak/memories/a/note.md", f"# Edit {number}\n")
        assert titles(oak) == [f"Edit {number}", "Note b", "Note c/deep"]
    monkeypatch.setattr(scan, "listing", lambda root, folder: listed.append(folder) or listing(root, folder))
    assert titles(oak) == ["Edit 49", "Note b", "Note c/deep"]
    assert not listed


def test_edits_show_after_the_whole_folder_is_replaced(project):
    oak = watched(project)
    shutil.rmtree(project.root / "oak")
    for title in ("First", "Second", "Third"):
        project.write("oak/memories/a/note.md", f"# {title}\n")
        assert titles(oak) == [title]


def test_edits_show_where_no_watch_can_be_set(project):
    project.write(".git/oak/watch-markers", "a file, so that no folder can be made\n")
    oak = watched(project)
    project.write("oak/memories/a/note.md", "# Edited\n")
    assert titles(oak) == ["Edited", "Note b", "Note c/deep"]
