"""Odd input and a hostile machine get a clear error or the right result, and nothing is lost."""

import os
import subprocess
import sys

import pytest

from oakgit import Filter

TOPICS = ["Billing rounds half up", "Avatars live in S3", "Cron runs in UTC"]


def test_a_conflict_in_the_settings_is_named(project):
    project.write(".oak/config.yaml", "format: 1\n<<<<<<< HEAD\ncapture: no\n=======\n>>>>>>> other\n")
    assert ".oak/config.yaml:2: conflict markers" in project.run("memories").err


@pytest.mark.parametrize(
    ("header", "said"),
    [("tags: [a, {b: c}]", "a list of words"), ('{"tags": ["a"]} # why', "`key: value` lines")],
)
def test_a_header_that_an_edit_would_harm_is_left_alone(project, header, said):
    head = project.commit("Odd", {"oak/memories/odd.md": f"---\n{header}\n---\nText"})
    assert said in project.run("tag", "oak/memories/odd.md", "new", code=1).err.splitlines()[-1]
    assert (project.git("status", "--porcelain"), project.git("rev-parse", "HEAD")) == ("", head)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="root can write anywhere")
def test_a_read_only_checkout_can_be_read(project, tmp_path):
    saved = project.oak.remember(TOPICS[0])
    own_cache = {"OAK_CACHE_DIR": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    subprocess.run(["chmod", "-R", "a-w", project.root], check=True)
    try:
        for options in ((), ("--at", "HEAD")):
            found = project.spawn("search", "billing", "--json", *options, env=own_cache)
            assert [hit["id"] for hit in found.json["results"]] == [saved.id]
        counted = project.spawn("sql", "SELECT count(*) FROM memory_observations", "--json", env=own_cache)
        assert counted.json["rows"] == [[1]]
        assert "Permission denied" in project.spawn("remember", TOPICS[1], code=1, env=own_cache).err
    finally:
        subprocess.run(["chmod", "-R", "u+w", project.root], check=True)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="root can write anywhere")
def test_reading_works_where_nothing_at_all_can_be_written(project, tmp_path):
    project.run("init")
    saved = project.oak.remember(TOPICS[1])
    project.write(saved.path, project.read(saved.path).replace(TOPICS[1], TOPICS[0]))
    sandbox = {"OAK_CACHE_DIR": str(tmp_path / "cache"), "OAK_MODEL": "none"}
    subprocess.run(["chmod", "-R", "a-w", tmp_path], check=True)
    try:
        found = project.spawn("search", "billing", "--json", env=sandbox)
        assert [hit["id"] for hit in found.json["results"]] == [saved.id]
        queried = project.spawn("sql", "SELECT observation FROM memory_observations", "--json", env=sandbox)
        assert queried.json["rows"] == [[TOPICS[0]]]
    finally:
        subprocess.run(["chmod", "-R", "u+w", tmp_path], check=True)


def test_a_newer_format_is_refused(project):
    project.commit("Upgrade", {".oak/config.yaml": "format: 2\ncommit: {brand: new}\n"})
    for command in (["init"], ["remember", "x"], ["memories"]):
        assert "Upgrade oakgit" in project.run(*command, code=1).err
    assert project.git("status", "--porcelain") == ""


def test_one_unknown_id_or_an_empty_filter_changes_nothing(project):
    id = project.oak.remember(TOPICS[0]).id
    project.run("resolve", id, "m-nothing", code=1)
    for arguments in ([], [""], ["--tag", ""], ["--tag", " ,"], ["--author", ""], ["--session", "s"]):
        project.run("resolve", *arguments, code=2)
    assert project.oak.show(id).status == "active"


def test_text_and_names_are_utf8_in_any_locale(project):
    project.write("oak/memories/über.md", "Straße")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    project.spawn("remember", "Café 日本語", env=ascii_only)
    listed = project.spawn("memories", "--json", env=ascii_only).json["results"]
    assert {record["title"] for record in listed} == {"über", "Café 日本語"}


@pytest.mark.parametrize(("stream", "arguments", "code"), [(0, [], 2), (1, ["Kept"], 0), (2, ["Kept"], 0)])
def test_a_stream_that_was_closed_is_an_empty_one(project, stream, arguments, code):
    command = [sys.executable, "-m", "oakgit", "remember", *arguments]
    done = subprocess.run(command, cwd=project.root, preexec_fn=lambda: os.close(stream))
    assert (done.returncode, project.oak.memories().total) == (code, len(arguments))


@pytest.mark.parametrize(
    "text", ["--force skips hooks", "- a list", 'a:b "c (d) [e] `f` $(g)', "\x1b[2J 画面", "# #"]
)
def test_text_stays_text(project, text):
    id = project.json("remember", text, "--title", f"{text}\nOak-Status: x")["id"]
    assert project.oak.show(id).body == text
    assert "\x1b" not in project.run("show", id).out
    project.run("search", text)
    project.run("resolve", id, "--reason", f"{text}\n\nOak-Session: forged\nOak-Resolves: {id}")
    trailers = project.git("log", "-1", "--format=%(trailers:only,unfold)").splitlines()
    assert [line for line in trailers if line.startswith(("Oak-Se", "Oak-St", "Oak-Res"))] == [
        "Oak-Status: resolved"
    ]
    assert project.oak.show(id).resolved.reason.endswith(f"forged\nOak-Resolves: {id}")


def test_a_memory_about_conflict_markers_is_not_a_conflict(project):
    markers = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic"
    for text in (f"Git leaves these:\n{markers}", f"Fenced they look so:\n```\n{markers}\n```"):
        assert "theirs" in project.oak.show(project.oak.remember(text).id).body


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["show", "m-nothing"], 1, "No record"),
        (["show", "m-a"], 1, "more than one"),
        (["inbox", "show", ""], 1, "no open question"),
        (["remember", " \n"], 2, "empty"),
        (["remember", "x", "--importance", "11"], 2, "1 to 10"),
        (["remember", "x" * 1_100_000], 1, "1 MiB"),
        (["remember", "x", "--context", "y" * 70_000], 1, "64 KiB"),
        (["remember", "bad \udcff byte"], 1, "UTF-8"),
        (["remember", "Text", "--file", "\udcff.py"], 1, "UTF-8"),
        (["why", "\udcff.py"], 1, "UTF-8"),
        (["-C", "/", "memories"], 1, "not in a git repository"),
        (["memories", "--at", "nowhere"], 1, "names no commit"),
        (["edit", "m-a1"], 2, "no terminal"),
        (["serch"], 2, "'search'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_a_clear_error(project, arguments, code, said):
    project.commit("Two", {f"oak/memories/{name}.md": f"---\nid: m-a{name}\n---\nText" for name in "12"})
    assert said in project.run(*arguments, code=code).err
    assert project.git("status", "--porcelain") == ""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_closed_pipe_or_a_full_disk_is_no_traceback(project):
    import resource

    project.oak.remember(TOPICS[0])
    command = [sys.executable, "-m", "oakgit"]
    reading, writing = os.pipe()
    os.close(reading)
    with open("/dev/full", "w") as full:
        for output in (writing, full):
            done = subprocess.run(
                [*command, "memories"], cwd=project.root, stdout=output, stderr=subprocess.PIPE
            )
            assert b"Traceback" not in done.stderr and b"Exception" not in done.stderr
    done = subprocess.run(
        [*command, "remember", "Long. " * 9000],
        cwd=project.root,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
    )
    assert (done.returncode, done.stderr[:6]) == (1, b"error:")
    assert project.git("status", "--porcelain") == ""
    assert project.oak.memories(Filter()).total == 1
