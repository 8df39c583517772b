"""What the inbox proposes from real sessions, printed so that each proposal can be labelled.

Usage: proposals.py FOLDER

FOLDER has a subfolder of transcripts for each project. Each is imported into an empty repository.
A kind of proposal belongs in oak only if 70% of those printed here are worth accepting. Retried commands,
root causes and users' corrections weren't, so today transcripts give none.
"""

import sys
import tempfile
import textwrap
from pathlib import Path

from harness import run

from oakgit import Oak


def main(projects: Path) -> None:
    for project in sorted(filter(Path.is_dir, projects.iterdir())):
        with tempfile.TemporaryDirectory() as folder:
            run(Path(folder), "git", "init", "--quiet")
            oak = Oak(folder)
            sessions = oak.import_transcripts([str(project)]).sessions
            found = oak.inbox(kind="proposal", limit=100_000).results
        print(f"# {project.name}: {len(found)} proposals from {len(sessions)} sessions\n", flush=True)
        for each in sorted(found, key=lambda each: (each.source, each.id)):
            print(f"{each.id} {each.source} {' '.join(each.files)}\n{textwrap.indent(each.text, '    ')}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
