"""Many writers, and writers that die."""

import os
import random
import signal
import subprocess
import sys
import time

from oakgit.store.filters import EVERYTHING

WRITER = """
import sys, uuid
from oakgit import Oak
oak = Oak()
for _ in range(int(sys.argv[1])):
    id = oak.remember(" ".join(uuid.uuid4().hex[:7] for _ in range(40))).id
    print(id, "active", flush=True)
    oak.resolve(id)
    print(id, "resolved", flush=True)
"""


def writer(project, rounds):
    command = [sys.executable, "-c", WRITER, str(rounds)]
    return subprocess.Popen(
        command, cwd=project.root, stdout=subprocess.PIPE, text=True, start_new_session=True
    )


def test_eight_writers_and_a_reader_lose_nothing(project):
    writers = [writer(project, 2) for _ in range(8)]
    while any(process.poll() is None for process in writers):
        project.run("search", "anything")
        time.sleep(0.2)
    ids = {line.split()[0] for process in writers for line in process.stdout}
    assert [process.returncode for process in writers] == [0] * 8
    assert {
        record.id: record.status for record in project.store.catalog().select(EVERYTHING)
    } == dict.fromkeys(ids, "resolved")
    assert (len(ids), project.git("rev-list", "--count", "HEAD")) == (16, "33")
    assert project.git("status", "--porcelain") == ""


def test_a_killed_writer_leaves_whole_records_and_loses_no_acknowledged_one(project):
    chance, acknowledged = random.Random(9), {}
    for _ in range(10):
        process = writer(project, 1000)
        lines = [process.stdout.readline()]
        time.sleep(chance.random() * 0.3)
        os.killpg(process.pid, signal.SIGKILL)
        acknowledged |= dict(line.split() for line in [*lines, *process.stdout])
        process.wait()
        catalog = project.store.catalog()
        assert catalog.problems() == []
        assert all(catalog.get(id).status in (status, "resolved") for id, status in acknowledged.items())
        assert all(len(record.body.split()) == 40 for record in catalog.select(EVERYTHING))
    project.run("commit")
    assert project.git("status", "--porcelain") == ""
    assert not project.oak.status().lost
    project.git("fsck", "--strict")
