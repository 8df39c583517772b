"""The manual's examples print what they show, its links lead somewhere, and its generated pages are current.

A page is run from the top, in one folder. An `sh` block must succeed, and each command of a `console` block
must print the lines below it. A comment such as `<!-- $ git pull -->` runs unseen, and if a `text` block
follows it directly, that is its output. Ids, hashes and dates may differ, and `…` stands for anything.
"""

import json
import os
import re
import runpy
import subprocess
from pathlib import Path

import pytest
from conftest import Project

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]
STORIES = [TOP / "README.md", TOP / "docs/tutorial.md"]

EXAMPLE = re.compile(
    r"^```(?P<kind>sh|console)\n(?P<block>.*?)^```"
    r"|^<!-- \$ (?P<unseen>.*?) -->\n(?:```text\n(?P<output>.*?)^```)?",
    re.M | re.S,
)
VARIES = re.compile(
    r"(?P<id>\b[mpib]-(?=[a-z]*\d)[0-9a-z]{10}\b)|(?P<hash>\b(?=[a-f]*\d)[0-9a-f]{7,10}\b)"
    r"|(?P<date>\d{4}-\d\d(?:-\d\d)?(?: \d\d:\d\d)?)|(?P<lines>^ *…\n)|(?P<words>…)|(?P<other>.|\n)",
    re.M,
)
ANY = {"hash": "[0-9a-f]{7,10}", "date": r"\d{4}-[\d: -]*\d", "lines": r"(?:.*\n)*?", "words": ".*"}
# `agent_reads FILE` prints what Claude Code's hook adds to the agent's context.
HELPERS = """agent_reads() {
  printf '{"hook_event_name": "PostToolUse", "session_id": "s%s", "tool_name": "Read",
    "tool_input": {"file_path": "%s"}}' $$ "$1" | oak hook claude-code |
  python -c 'import json, sys; print(json.load(sys.stdin)["hookSpecificOutput"]["additionalContext"])'
}"""
AUTH = """def refresh_token(session):
    revoke(session.token)
    session.token = issue(session.user)
"""


class Reader:
    """Someone who types a page's examples, with their own ids in place of those that it shows."""

    def __init__(self, folder, ids=None):
        self.folder, self.ids = folder, dict(ids or {})

    def follow(self, page):
        for example in EXAMPLE.finditer(page.read_text("utf-8")):
            if example["kind"] == "console":
                for command, shown in re.findall(
                    r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", example["block"], re.M
                ):
                    self.expect(shown, self.run(command))
            else:
                printed = self.run(example["block"] or example["unseen"])
                if example["output"]:
                    self.expect(example["output"], printed)

    def run(self, commands):
        typed = re.sub(r"\b[mpib]-(?=[a-z]*\d)[0-9a-z]{4,10}\b", self.own_id, commands)
        done = subprocess.run(
            ["bash", "-ec", f'{HELPERS}\n{typed}\nprintf "\\0%s" "$PWD"'],
            cwd=self.folder,
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | {"PYTHONUNBUFFERED": "1"},  # notes and results come in a terminal's order
        )
        assert done.returncode == 0, f"{typed}\n{done.stdout}"
        printed, _, self.folder = done.stdout.rpartition("\0")
        return printed

    def own_id(self, typed):
        return next((own for shown, own in self.ids.items() if shown.startswith(typed[0])), typed[0])

    def expect(self, shown, printed):
        new = []

        def pattern(part):
            if part.lastgroup != "id":
                return ANY.get(part.lastgroup) or re.escape(part[0])
            if part[0] in self.ids:
                return self.ids[part[0]]
            if part[0] in new:
                return f"(?:\\{new.index(part[0]) + 1})"
            new.append(part[0])
            return f"({part[0][0]}-[0-9a-z]{{10}})"

        same = re.fullmatch(VARIES.sub(pattern, shown), printed)
        assert same, f"The page shows:\n{shown}\nbut the command prints:\n{printed}"
        self.ids |= zip(new, same.groups(), strict=True)


@pytest.fixture
def shop(project):
    """A clone with the files that the examples name. The model is ready, so that no command sets it up."""
    project.commit(
        "Add the shop",
        {
            "src/auth.py": AUTH,
            "connect/retry.py": "class RetryUtil: ...\n",
            "docs/adr/0001-queue.md": "# 1. Queue in Postgres\n\n## Status\n\nAccepted\n",
            "docs/move.md": "# Move the queue\n",
            "query.sql": "SELECT 1",
        },
    )
    project.run("init")
    project.git("config", "receive.denyCurrentBranch", "updateInstead")
    Project(Path.home()).git(
        "config", "--global", f"url.{project.root}.insteadOf", "git@example.com:acme/platform.git"
    )
    clone = project.clone("shop")
    clone.write(".git/oak/propose-mentioned", "")  # the hint that a clone's first write gives
    return clone


def records(shop):
    """A session, a private plan and the README's memory, by the ids that the guides show."""
    plan = shop.write(".claude/plans/queue.md", "# Move the queue\n\nTo Postgres.\n")
    for event in (
        {"hook_event_name": "UserPromptSubmit", "prompt": "Plan the move of the queue"},
        {"hook_event_name": "PostToolUse", "tool_name": "Write", "tool_input": {"file_path": str(plan)}},
        {"hook_event_name": "SessionEnd"},
    ):
        shop.spawn(
            "hook", "claude-code", stdin=json.dumps(event | {"session_id": "5b1e0c52", "cwd": str(shop.root)})
        )
    memory = shop.oak.remember(
        "Two tabs refreshing at once revoke each other's token, and the user is logged out.",
        title="Refresh races across tabs",
        type="gotcha",
        files="src/auth.py#refresh_token",
    )
    return {"m-7k2qf9xw3d": memory.id, "p-4f2a6hd0cs": shop.oak.list_plans().results[0].id}


@pytest.mark.parametrize("page", STORIES, ids=lambda page: page.stem)
def test_a_story_goes_as_it_is_shown(shop, page):
    Reader(shop.root if page.stem == "README" else shop.root.parent).follow(page)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page not in STORIES and EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda page: page.stem,
)
def test_a_guides_examples_print_what_they_show(shop, page):
    Reader(shop.root, records(shop)).follow(page)


def test_an_example_with_another_label_or_id_is_noticed():
    reader = Reader(None)
    reader.expect("m-7k2qf9xw3d  Tabs  (high)\n…\n", "m-0000000001  Tabs  (high)\n  More\n")
    for printed in ("m-0000000001  Tabs  (low)\n", "m-0000000002  Tabs  (high)\n", ""):
        with pytest.raises(AssertionError):
            reader.expect("m-7k2qf9xw3d  Tabs  (high)\n", printed)


MISHAPS = """
set +e
oak -C .. search tokens
oak search "kubernetes ingress"; oak context "kubernetes ingress"
OAK_MODEL=./missing oak search tokens
oak show m-zzzz; oak review unfetched
oak remember "The staging password is Xy7!kPq2zz" --file missing.py
oak remember "Queue jobs in Postgres"; git reset --quiet --hard HEAD~1; oak status; oak restore
echo "# More" >>src/auth.py; git commit --quiet --all --amend --no-edit; oak status
git checkout --quiet --detach; oak remember "Carts expire"; git checkout --quiet -; oak status; oak commit
git -c user.name= -c user.email= oak remember "Exports need a filter" 2>&1; oak commit
touch .git/index.lock; oak doctor; rm .git/index.lock
printf -- '---\\ntags: [a\\n---\\n# Note\\n' >oak/memories/note.md; oak memories
echo "capture: maybe" >>.oak/config.yaml; oak memories; git checkout --quiet .oak
oak agents install claude-code; rm .claude/settings.local.json; oak agents status
git sparse-checkout set src; oak doctor
"""


def test_troubleshooting_quotes_real_messages(shop):
    records(shop)
    printed = Reader(shop.root).run(MISHAPS)
    quoted = re.findall(r"^\| `([^`]+)` \|", (TOP / "docs/troubleshooting.md").read_text("utf-8"), re.M)
    patterns = [".*".join(map(re.escape, message.split("…"))) for message in quoted]
    assert len(patterns) > 10
    assert [each for each in patterns if not re.search(each, printed)] == []


def test_the_demo_tells_its_story(project):
    written, reviewed, told, stale, resolved = (
        Reader(project.root).run(f"bash {TOP / 'docs/demo.sh'}").split("\n# ")[2:]
    )
    assert "Remembered" in written
    assert re.search(r"added .*Refresh races across tabs", reviewed)
    assert "gotcha on auth.py#refresh_token: Refresh races across tabs" in told
    assert re.search(r"changed .*Refresh races across tabs", stale)
    assert "Oak-Session: demo-session" in resolved
    assert resolved.endswith("(oak tells the agent nothing)\n")


def without_code(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def sections(page):
    """The names that GitHub gives to a page's headings, in links."""
    headings = re.findall(r"^#+ (.*)", without_code(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`.*?`", "", without_code(page)))
    targets = [(page.parent / path if path else page, section) for path, section in links]
    assert [
        (path.name, section)
        for path, section in targets
        if not path.exists() or (section and section not in sections(path))
    ] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(str(TOP / "docs/generate.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "run `make docs`"
