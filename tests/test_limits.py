"""Each stated limit is refused with its cause, in a process that has little memory and time."""

import resource
import subprocess
import sys

import pytest

LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
HEADERS = {
    "64 KiB": f"note: {'x' * 65536}\n",
    "aliases": LAUGHS,
    "20 levels": f"note: {'[' * 21}{']' * 21}\n",
}


def capped(project, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    command = [sys.executable, "-m", "oakgit", *arguments]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True, preexec_fn=cap)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout + done.stderr


def enormous(project, path, start=b""):
    with project.write(path, start).open("ab") as file:
        file.truncate(2 << 30)  # sparse, so it takes no room


def test_a_record_over_a_limit_costs_only_itself(project):
    enormous(project, "oak/memories/huge.md")
    for cause, header in HEADERS.items():
        project.write(f"oak/memories/{cause[-3:]}.md", f"---\n{header}---\n# Over\n")
    project.write("oak/memories/fine.md", f"---\nnote: {'[' * 19}{']' * 19}\n---\n# Just within\n")
    code, listed = capped(project, "memories")
    assert code == 0 and "Just within" in listed and "Over" not in listed
    said = str(project.store.catalog().problems())
    assert [cause for cause in ("1 MiB", *HEADERS) if cause not in said] == []


@pytest.mark.parametrize("cause", HEADERS)
def test_settings_over_a_limit_are_refused(project, cause):
    project.write(".oak/config.yaml", HEADERS[cause])
    code, said = capped(project, "check")
    assert code == 1 and cause in said


def test_a_long_query_is_refused(project):
    code, said = capped(project, "search", "a" * 10_001)
    assert code == 2 and "10,000" in said


def test_an_import_reads_no_enormous_file_whole(project):
    enormous(project, "in/a.md")
    enormous(project, "in/b.sql", b"-- OAK Team History Backup\n")
    enormous(project, "in/c.jsonl", b'{"title": "')
    project.write("in/d.jsonl", '{"a": ' + "[" * 100_000 + "]" * 100_000 + "}")
    code, said = capped(project, "import", "in")
    assert code == 1
    assert [cause for cause in ("1 MiB", "256 MiB", "16 MiB", "20 levels") if cause not in said] == []
