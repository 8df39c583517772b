"""Taking oak away, and rebuilding its index, spare whatever oak didn't write."""

import shutil

import pytest

import oakgit


def use_every_cache(project):
    project.commit("Code", {"src/cart.py": "import os\n\ndef total():\n    return 1\n"})
    project.run("init")
    project.oak.remember("The Cart service totals in cents", files="src/cart.py#total")
    project.run("remote", "add", "twin", project.clone("twin").root)
    project.git("commit", "--allow-empty", "--message", "More")
    for options in (["-t", "all"], ["--at", "HEAD"], ["--all-branches"], ["--repo", "twin"]):
        project.run("search", "cents", *options)
    for command in ("check", "stale", "entities", "review HEAD~2...HEAD~1"):
        project.run(*command.split())


def test_deinit_removes_all_that_oak_derived(project):
    use_every_cache(project)
    project.run("deinit")
    assert list(project.root.glob(".oak/**/*")) == []


@pytest.mark.parametrize("command", ["deinit", "reindex", "doctor --fix", "remote remove twin"])
def test_a_file_that_oak_did_not_write_stays(project, command):
    use_every_cache(project)
    places = ("index", "index/knowledge", "index/knowledge/mine", "views", "views/remotes/twin", "ci")
    theirs = {f".oak/{place}/notes.txt": place for place in places}
    for path, text in theirs.items():
        project.write(path, text)
    project.run(*command.split())
    assert {path: project.read(path) for path in theirs} == theirs


def test_check_finds_a_secret_in_a_file_that_was_clean(project):
    saved = project.oak.remember("Carts expire")
    project.run("check")
    project.write(saved.path, project.read(saved.path) + "\nAKIA" + "Q7ZT4RW2XN5PL3KD\n")
    for _ in range(2):
        assert [each["kind"] for each in project.json("check", code=1)["problems"]] == ["secret"]


def test_check_finds_a_secret_that_an_earlier_version_overlooked(project, tmp_path):
    earlier = shutil.copytree(oakgit.__path__[0], tmp_path / "earlier/oakgit")
    with open(earlier / "redaction/__init__.py", "a") as rules:
        rules.write("\nfind = lambda text: []\n")
    project.write("oak/memories/deploy.md", "Deploy with ghp_" + "a1B2" * 9)
    project.spawn("check", env={"PYTHONPATH": str(earlier.parent)})
    assert [each["kind"] for each in project.json("check", code=1)["problems"]] == ["secret"]


def test_edited_settings_outlast_deinit_and_init(project):
    project.run("init")
    edited = project.read(".oak/config.yaml") + "retention_days: 0\n"
    project.write(".oak/config.yaml", edited)
    assert ".oak/config.yaml" in project.json("deinit")["kept"]
    project.run("init")
    assert project.read(".oak/config.yaml") == edited
