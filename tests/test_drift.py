"""A memory is anchored to code, and the code moves on."""

import json
import re
import subprocess
import sys
import time

import pytest

from oakgit.code.source import Source
from oakgit.evidence.changed_anchors import ChangedAnchor, changed_anchors
from oakgit.records.model import Record

REFRESH = "def refresh_token(user):\n    token = issue(user)\n    return store(token, ttl=30)\n"
LOGOUT = "def logout(user):\n    forget(user)\n"
AUTH = f"{REFRESH}\n\n{LOGOUT}"


@pytest.fixture
def shop(project):
    project.commit("Add auth", {"src/auth.py": AUTH})
    return project


def remember(project, anchor="src/auth.py#refresh_token", text="Two tabs race each other", type="gotcha"):
    return project.json("remember", text, "-t", type, "--file", anchor)["id"]


def stale(project):
    return [(each["state"], each["commit"]) for each in project.json("stale")["results"]]


def test_a_change_shows_everywhere_with_its_commit_until_it_is_confirmed(shop):
    id = remember(shop)
    assert stale(shop) == []
    shop.write("src/auth.py", AUTH.replace("30", "45"))
    assert stale(shop) == [("changed", None)]
    culprit = shop.commit("Lengthen tokens")
    shop.commit("Edit a neighbour", {"src/auth.py": AUTH.replace("30", "45").replace("forget", "drop")})
    assert stale(shop) == [("changed", culprit)]
    assert "Ada Example: Lengthen tokens" in shop.run("stale").out
    assert shop.json("search", "tabs race")["results"][0]["drift"] == "changed"
    assert shop.json("context", "tabs race")["memories"][0]["drift"] == "changed"
    assert shop.git("status", "--porcelain") == ""

    confirmed = shop.json("confirm", id, "--reason", "Still races")
    assert confirmed["commit"] == shop.git("rev-parse", "HEAD")
    assert shop.json("show", id)["confirmed"]["reason"] == "Still races"
    assert stale(shop) == []


@pytest.mark.parametrize("anchor", ["src", "src/**/*.py", "auth.*"])
def test_an_emptied_folder_or_glob_names_the_commit_that_emptied_it(shop, anchor):
    shop.commit("Add more", {"src/auth.txt": "", "src/more.py": ""})
    remember(shop, anchor)
    shop.git("rm", "src/auth.py")
    shop.commit("Remove one")
    shop.git("rm", "-r", "src")
    assert stale(shop) == [("gone", None)]
    culprit = shop.commit("Remove the rest")
    assert stale(shop) == [("gone", culprit)]


def test_a_shallow_clone_follows_a_symbol_that_was_moved_and_then_changed(shop):
    remember(shop)
    shop.git("mv", "src", "lib")
    shop.commit("Move and lengthen", {"lib/auth.py": AUTH.replace("30", "45")})
    [memory] = shop.clone("shallow", "--depth=1").json("stale")["results"]
    assert (memory["state"], memory["anchors"][0]["now"]) == ("changed", "lib/auth.py#refresh_token")


def test_why_finds_code_that_has_moved_into_a_folder(shop):
    id = remember(shop)
    shop.git("mv", "src", "lib")
    assert [each["id"] for each in shop.json("why", "lib")["results"]] == [id]


def test_context_finds_a_symbol_that_has_just_moved_to_its_file(shop):
    id = remember(shop)
    shop.commit("Move", {"src/auth.py": LOGOUT, "lib/tokens.py": REFRESH})
    (memory,) = shop.json("context", "-f", "lib/tokens.py")["memories"]
    assert (memory["id"], memory["anchor"]) == (id, "src/auth.py#refresh_token")


def test_formatting_comments_and_neighbours_are_no_drift(shop):
    remember(shop)
    tidied = REFRESH.replace("(user):", '(\n    user,\n):\n    """Renew it."""  # noqa')
    shop.commit("Tidy", {"src/auth.py": f"import os\n{LOGOUT.replace('forget', 'drop')}{tidied}"})
    assert stale(shop) == []


def test_a_symbol_is_followed_through_renames_and_moves(shop):
    id = remember(shop)
    (shop.root / "src/auth.py").rename(shop.root / "src/login.py")
    assert stale(shop) == []
    shop.commit("Rename")
    shop.write("src/login.py", LOGOUT)
    assert [state for state, _ in stale(shop)] == ["gone"]
    shop.write("lib/tokens.py", REFRESH)
    assert stale(shop) == []
    shop.commit("Move")
    assert [each["id"] for each in shop.json("why", "lib/tokens.py:2")["results"]] == [id]
    assert shop.json("why", "src/login.py")["results"] == []

    culprit = shop.commit("Lengthen", {"lib/tokens.py": REFRESH.replace("30", "45")})
    assert stale(shop) == [("changed", culprit)]
    assert shop.json("confirm", id)["results"][0]["files"] == ["lib/tokens.py#refresh_token"]


def test_a_deleted_symbol_is_gone_though_its_twin_remains(shop):
    shop.commit("Copy", {"legacy/auth.py": REFRESH})
    id = remember(shop)
    shop.git("mv", "src/auth.py", "src/login.py")
    shop.commit("Rename")
    culprit = shop.commit("Drop refresh", {"src/login.py": LOGOUT})
    assert stale(shop) == [("gone", culprit)]
    assert "src/auth.py#refresh_token is gone" in shop.run("confirm", id).out
    assert shop.json("show", id)["files"] == ["src/auth.py#refresh_token"]
    assert "is gone" not in shop.run("check").out
    assert stale(shop) == []


def test_a_renamed_symbol_is_gone_and_confirming_takes_its_new_name(shop):
    id = remember(shop)
    shop.commit("Rename", {"src/auth.py": AUTH.replace("refresh_token", "renew")})
    assert "src/auth.py#refresh_token is gone (now src/auth.py#renew)" in shop.run("stale").out
    shop.run("confirm", id)
    assert shop.json("show", id)["files"] == ["src/auth.py#renew"]


def test_a_file_is_followed_through_two_renames(shop):
    remember(shop, "src/auth.py")
    shop.git("mv", "src/auth.py", "src/login.py")
    shop.commit("Rename and comment", {"src/login.py": f"# Sessions.\n{AUTH}"})
    shop.git("mv", "src", "app")
    assert stale(shop) == []
    shop.commit("Rename again")
    shop.git("rm", "app/login.py")
    culprit = shop.commit("Delete")
    assert stale(shop) == [("gone", culprit)]


@pytest.mark.parametrize("anchor", ["src/auth.py", "src/auth.py#refresh_token"])
def test_code_that_was_edited_and_then_deleted_names_the_deletion(shop, anchor):
    remember(shop, anchor)
    shop.commit("Lengthen", {"src/auth.py": AUTH.replace("30", "45")})
    shop.git("rm", "src/auth.py")
    culprit = shop.commit("Delete")
    assert stale(shop) == [("gone", culprit)]


def test_a_line_range_survives_lines_above_it(shop):
    id = remember(shop, "src/auth.py:2-3")
    shop.commit("Import", {"src/auth.py": f"import a\nimport b\n{AUTH}"})
    assert stale(shop) == []
    assert [each["lines"] for each in shop.json("why", "src/auth.py:5")["results"]] == [[4, 5]]
    assert shop.json("why", "src/auth.py:2")["results"] == []
    culprit = shop.commit("Lengthen", {"src/auth.py": f"import a\nimport b\n{AUTH.replace('30', '45')}"})
    assert stale(shop) == [("changed", culprit)]
    assert shop.json("confirm", id)["results"][0]["files"] == ["src/auth.py:4-5"]


@pytest.mark.parametrize("anchor", ["src", "src/*.py"])
def test_a_folder_or_glob_drifts_only_by_vanishing(shop, anchor):
    remember(shop, anchor)
    shop.commit("Rewrite", {"src/auth.py": LOGOUT})
    assert stale(shop) == []
    shop.git("rm", "-r", "src")
    assert [state for state, _ in stale(shop)] == ["gone"]


def test_drift_shows_in_a_shallow_clone_and_a_rename_is_still_followed(shop):
    shop.commit("Add tax", {"src/tax.py": "RATE = 19\n"})
    changed = remember(shop)
    remember(shop, "src/tax.py", "The rate is a percentage")
    shop.git("mv", "src/tax.py", "src/vat.py")
    shop.commit("Work", {"src/auth.py": AUTH.replace("30", "45")})
    shallow = shop.clone("shallow", "--depth", "1")
    assert [(each["id"], each["commit"]) for each in shallow.json("stale")["results"]] == [(changed, None)]


def test_the_commit_is_the_one_on_the_branch_and_survives_no_rewrite(shop):
    remember(shop)
    shop.git("switch", "-c", "topic")
    culprit = shop.commit("Lengthen", {"src/auth.py": AUTH.replace("30", "45")})
    shop.git("switch", "main")
    shop.git("merge", "--no-ff", "topic", "-m", "Merge")
    assert stale(shop) == [("changed", culprit)]
    shop.git("reset", "--soft", "HEAD~")
    squashed = shop.commit("Squash")
    assert stale(shop) == [("changed", squashed)]


def test_a_hand_written_memory_describes_the_code_of_its_own_commit(shop):
    header = "---\nfiles: [src/auth.py#refresh_token, ../outside.py, .env]\n---\n# Tabs race\n"
    shop.commit("Note", {"oak/memories/tabs.md": header, ".gitignore": ".env\n"})
    assert stale(shop) == []
    culprit = shop.commit("Lengthen", {"src/auth.py": AUTH.replace("30", "45")})
    assert stale(shop) == [("changed", culprit)]
    shop.run("tag", "oak/memories/tabs.md", "--add", "auth")
    assert stale(shop) == [("changed", culprit)]


def test_a_memory_without_names_describes_the_code_of_its_last_rewording(shop):
    note = "---\nid: m-0000000001\nfiles: [src/auth.py]\n---\n# Tabs race\n\n{}\n"
    shop.commit("Note", {"oak/memories/tabs.md": note.format("Both call refresh_token.")})
    shop.commit("Stop refreshing", {"src/auth.py": LOGOUT})
    assert len(stale(shop)) == 1
    reworded = note.format("We dropped refresh_token for that reason.")
    shop.commit('oak: edit "Tabs race"\n\nOak-Id: m-0000000001', {"oak/memories/tabs.md": reworded})
    assert stale(shop) == []


def test_code_outside_a_sparse_checkout_is_not_gone(shop):
    remember(shop)
    shop.git("sparse-checkout", "set", "oak")
    assert not (shop.root / "src").exists()
    assert stale(shop) == []


def test_a_resolved_memory_is_not_stale_and_cannot_be_confirmed(shop):
    id = remember(shop)
    shop.run("resolve", id)
    shop.git("rm", "src/auth.py")
    assert stale(shop) == []
    assert "oak reopen" in shop.run("confirm", id, code=1).err


def test_an_unchanged_file_is_not_parsed_again(shop):
    remember(shop)
    shop.write("src/auth.py", AUTH.replace("30", "45"))
    time.sleep(0.05)  # a file that has only just been written isn't trusted to stay the same
    assert stale(shop) == [("changed", None)]
    script = (
        "import sys; from oakgit.store.store import Store; from oakgit.evidence.stale import stale;"
        "print(stale(Store()).results[0].state, {'tree_sitter', 'pygit2'} & set(sys.modules))"
    )
    ran = subprocess.run([sys.executable, "-c", script], cwd=shop.root, capture_output=True, text=True)
    assert ran.stdout == "changed set()\n", ran.stderr


def test_why_gives_gotchas_first_and_only_what_covers_the_line(shop):
    whole = remember(shop, "src/auth.py", "Sessions live in Redis", "decision")
    gotcha = remember(shop)
    remember(shop, "src/auth.py#logout", "Leaving keeps the cookie")
    shop.commit("Lengthen", {"src/auth.py": AUTH.replace("30", "45")})
    found = shop.json("why", "src/auth.py:3")
    assert (found["symbol"], [each["id"] for each in found["results"]]) == ("refresh_token", [gotcha, whole])
    assert "[code changed]" in shop.run("why", "src/auth.py#refresh_token").out
    assert len(shop.json("why", "src")["results"]) == 3
    assert "has no line 99" in shop.run("why", "src/auth.py:99", code=1).err
    assert "no file src/atuh.py" in shop.run("why", "src/atuh.py", code=1).err


def test_a_change_touches_the_anchors_whose_code_it_alters():
    record = Record(
        "m-1", "oak/memories/a.md", "A", files=("a.py#refresh_token", "a.py#logout", "a.py:2-3", "*.py")
    )
    before = Source("a.py", AUTH.encode())
    edited = Source("b.py", f"import os\n{AUTH.replace('forget', 'drop')}".encode())
    assert changed_anchors(record, before, edited) == [
        ChangedAnchor("a.py#logout", (7, 8)),
        ChangedAnchor("*.py", None),
    ]
    assert changed_anchors(record, before, Source("b.py", f"# Moved.\n{AUTH}".encode())) == []
    assert len(changed_anchors(record, before, None)) == 4


@pytest.mark.parametrize("extension", ["java", "cs", "cpp"])
def test_a_function_on_one_line_is_followed_to_another_file(project, extension):
    code = "class Cart {\n  int total() { return sum; }\n};\n"
    project.commit("Add a cart", {f"old.{extension}": code})
    remember(project, f"old.{extension}#total")
    project.commit("Move it", {f"old.{extension}": "// Moved.\n", f"new.{extension}": code})
    assert not stale(project)


@pytest.mark.parametrize(("kept", "state"), [("", "changed"), ("class Cart:\n    pass\n", "gone")])
def test_an_edited_method_is_followed_only_if_its_class_was_renamed(project, kept, state):
    code = "class {}:\n    def total(self):\n        return {}\n"
    project.commit("Code", {"cart.py": code.format("Cart", 1)})
    project.oak.remember("Totals leave out tax", files="cart.py#Cart.total")
    project.commit("Rename and edit", {"cart.py": kept + code.format("Basket", 2)})
    (found,) = project.oak.stale().results
    assert found.state == state


SYNC = """import os

MAX_RETRIES = 3
OPTIONS = ["--dry-run", "--force"]


def push_batch(rows, target):
    os.environ["SYNC_TOKEN_PATH"]
    return send(rows, target, mode="eager", timeout=30)


def pull_batch(source):
    checked = verify(source)
    fetched = download(checked)
    return unpack(fetched)
"""
ABOUT_SYNC = (
    "push_batch() retries 3 times in 'eager' mode, with a timeout of 30s. "
    "It reads SYNC_TOKEN_PATH even with --dry-run."
)


@pytest.fixture
def sync(project):
    project.commit("Add sync", {"src/sync.py": SYNC, "CHANGELOG.md": SYNC})
    return project


def notes(project, *options):
    return [drift["note"] for each in project.json("stale", *options)["results"] for drift in each["anchors"]]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("SYNC_TOKEN_PATH", "SYNC_KEY", "src/sync.py no longer has `SYNC_TOKEN_PATH`"),
        ('    os.environ["S', '    # os.environ["S', "src/sync.py no longer has `SYNC_TOKEN_PATH`"),
        ("--dry-run", "--dry-run-all", "src/sync.py no longer has `--dry-run`"),
        ("eager", "lazy", "src/sync.py no longer has `eager`"),
        ("MAX_RETRIES = 3", "MAX_RETRIES = 5\nWORKERS = 3", "src/sync.py no longer has `MAX_RETRIES=3`"),
        ("timeout=30", "timeout=300", "src/sync.py no longer has `timeout=30`"),
        ("(rows, target):", "(rows):", "`push_batch(rows, target)` is now `push_batch(rows)`"),
        ("push_batch", "upload", "src/sync.py#push_batch is gone (now src/sync.py#upload)"),
    ],
)
def test_a_memory_is_stale_when_something_that_it_names_goes(sync, old, new, said):
    id = sync.json("remember", ABOUT_SYNC, "--file", "src/sync.py")["id"]
    culprit = sync.commit("Change", {"src/sync.py": SYNC.replace(old, new)})
    assert notes(sync) == notes(sync.clone("shallow", "--depth=1")) == [said]
    assert stale(sync)[0][1] == culprit
    assert sync.json("search", "retries")["results"][0]["drift"]
    sync.run("confirm", id)
    assert notes(sync) == []


def test_an_edit_that_leaves_the_names_is_listed_only_with_all(sync):
    sync.run("remember", ABOUT_SYNC, "--file", "src/sync.py")
    edited = SYNC.replace("return send(", "return post(").replace("target):", "target, log=None):")
    sync.commit("Edit", {"src/sync.py": edited})
    assert notes(sync) == []
    assert sync.json("search", "retries")["results"][0]["drift"] is None
    assert notes(sync, "--all") == ["src/sync.py was edited", "src/sync.py#push_batch was edited"]


def test_a_chosen_symbol_is_changed_by_any_edit_even_if_the_text_names_it(sync):
    id = remember(sync, "src/sync.py#push_batch", ABOUT_SYNC)
    for call in ("post", "put"):
        sync.commit("Edit", {"src/sync.py": SYNC.replace("return send(", f"return {call}(")})
        assert notes(sync) == ["src/sync.py#push_batch has changed"]
        sync.run("confirm", id)


def test_a_name_is_watched_without_an_anchor_until_the_text_drops_it(sync):
    id = sync.json("remember", "Deploys need SYNC_TOKEN_PATH and OTHER_PROJECTS_NAME")["id"]
    sync.commit("Change", {"src/sync.py": SYNC.replace("SYNC_TOKEN_PATH", "SYNC_KEY")})
    sync.oak.edit(id, text="Every deploy needs SYNC_TOKEN_PATH")
    assert notes(sync) == ["src/sync.py no longer has `SYNC_TOKEN_PATH`"]
    sync.oak.edit(id, text="Every deploy needs SYNC_KEY")
    assert notes(sync) == []
    sync.commit("Change back", {"src/sync.py": SYNC})
    assert notes(sync) == ["src/sync.py no longer has `SYNC_KEY`"]


def test_a_memory_of_a_removal_that_is_not_yet_committed_holds(sync):
    sync.write("src/sync.py", SYNC.replace("SYNC_TOKEN_PATH", "TOKEN"))
    sync.run("remember", "SYNC_TOKEN_PATH was dropped, since nobody set it")
    sync.commit("Drop it")
    assert notes(sync) == []


def test_a_name_that_leaves_its_file_counts_unless_it_moved(sync):
    sync.commit("Another user", {"src/cli.py": 'read("SYNC_TOKEN_PATH")\n'})
    remember(sync, "src/sync.py", "Syncing reads SYNC_TOKEN_PATH")
    without = SYNC.replace('    os.environ["SYNC_TOKEN_PATH"]\n', "")
    sync.write("src/sync.py", without)
    assert notes(sync) == ["src/sync.py no longer has `SYNC_TOKEN_PATH`"]
    sync.commit("Move", {"src/token.py": 'os.environ["SYNC_TOKEN_PATH"]\n'})
    assert notes(sync) == []
    assert len(sync.json("memories", "--file", "src/token.py")["results"]) == 1


def test_a_plain_word_is_watched_if_it_names_a_module_that_the_file_imports(project):
    code = "import time\nfrom agents import planner, reviewer\n"
    project.commit("Code", {"agents/all.py": code, "agents/planner.py": "", "agents/reviewer.py": ""})
    remember(project, "agents/all.py", "The planner has to load first, or it takes a long time")
    project.commit("Tidy", {"agents/all.py": "from agents import planner\n"})
    assert notes(project) == []
    project.commit("Drop the planner", {"agents/all.py": "from agents import reviewer\n"})
    assert notes(project) == ["agents/all.py no longer has `planner`"]


def test_a_name_is_watched_in_the_code_and_not_in_an_anchored_data_file(sync):
    sync.commit("Track", {"issues.jsonl": '{"title": "Document SYNC_TOKEN_PATH"}\n'})
    remember(sync, "issues.jsonl", "Deploys need SYNC_TOKEN_PATH")
    sync.commit("Prune", {"issues.jsonl": "{}\n"})
    assert notes(sync) == []
    sync.commit("Change", {"src/sync.py": SYNC.replace("SYNC_TOKEN_PATH", "SYNC_KEY")})
    assert notes(sync) == ["src/sync.py no longer has `SYNC_TOKEN_PATH`"]


LISTS = {
    "a.py": 'STATES = frozenset({"open", "paid", "shipped"})\n',
    "b.py": 'class State(Enum):\n    """Of an order."""\n\n    OPEN = 1\n    PAID = 2\n    SHIPPED = 3\n',
    "c.ts": 'export type State = "open" | "paid" | "shipped";\n',
    "d.ts": 'export const STATES = ["open", /* new */ "paid", "shipped"] as const;\n',
    "e.ts": "interface State { open: Date; readonly paid?: Date; shipped: Date }\n",
    "f.rs": "enum State { #[default] Open, Paid(u8), Shipped }\n",
    "g.go": "package g\n\ntype State struct {\n\tOpen bool\n\tPaid bool\n\tShipped bool\n}\n",
    "h.java": "enum State { OPEN, PAID, SHIPPED }\n",
    "i.c": "enum state { OPEN, PAID, SHIPPED };\n",
}


@pytest.mark.parametrize("path", LISTS)
def test_the_members_of_a_type_or_a_constant(path):
    members = Source(path, LISTS[path].encode()).definitions[0].members
    assert [each.lower() for each in members] == ["open", "paid", "shipped"]


def test_a_memory_that_lists_all_the_members_of_something_is_stale_when_they_change(project):
    project.commit("Add states", {"orders.py": LISTS["a.py"]})
    id = remember(project, "orders.py", "An order is open, paid or shipped")
    remember(project, "orders.py", "Refunds of paid and shipped orders take a week")
    project.commit("Reorder", {"orders.py": 'STATES = ("paid", "open", "shipped")\n'})
    assert notes(project) == []
    culprit = project.commit("Add one", {"orders.py": 'STATES = ("open", "paid", "sent", "lost")\n'})
    said = ["`STATES` lost `shipped` and gained `lost`, `sent`"]
    assert notes(project) == notes(project.clone("shallow", "--depth=1")) == said
    assert stale(project) == [("changed", culprit)]
    project.oak.edit(id, text="An order is open, paid, sent or lost")
    assert notes(project) == []
    project.commit("Rename", {"orders.py": 'STAGES = ("open", "paid", "sent", "lost")\n'})
    assert notes(project) == []


BILLING = """def bill(order):
    if order.customer.is_exempt or order.total < 0:
        return skip(order, reason=None)
    amount = convert(order.total, order.currency, at=now())
    amount -= best_of(order.coupons, order.discount, limit=1)
    amount += rate_for(order.country, kind=order.kind) * order.shipping
    pdf = render(order, template=order.invoice, lang=order.lang)
    return send(pdf, to=order.email, copy=None, log=order.ledger)
"""
ABOUT_BILLING = (
    "We convert the currency first, take off the best discount, then add shipping by country. "
    "The customer gets the invoice by email, and the ledger a copy."
)


def test_a_memory_is_stale_when_the_code_that_it_describes_is_rewritten(project):
    project.commit("Add billing", {"billing.py": BILLING + LOGOUT})
    id = remember(project, "billing.py", ABOUT_BILLING)
    for harmless in (BILLING.replace(", ", ",  # why\n        "), BILLING.replace("now()", "today()")):
        project.commit("Edit", {"billing.py": harmless})
        assert notes(project) == []
    culprit = project.commit("Use a service", {"billing.py": "def bill(order):\n    return post(order)\n"})
    said = ["the code around `customer`, `currency`, `discount` in billing.py was rewritten"]
    assert notes(project) == notes(project.clone("shallow", "--depth=1")) == said
    assert stale(project) == [("changed", culprit)]
    project.run("confirm", id)
    assert notes(project) == []


def test_code_that_a_memory_describes_is_followed_to_another_file_but_not_into_a_test(project):
    project.commit("Add billing", {"billing.py": BILLING + LOGOUT})
    remember(project, "billing.py", ABOUT_BILLING)
    project.commit("Move", {"billing.py": LOGOUT, "invoices.py": BILLING})
    assert notes(project) == []
    project.commit("Drop", {"invoices.py": "", "tests/test_old.py": BILLING})
    assert len(notes(project)) == 1


def found_at(project, path):
    """The ids that each way of asking about a file gives."""
    graph = project.json("entities", path)
    answers = [
        project.json("memories", "--file", path)["results"],
        project.json("search", "slow", "--file", path)["results"],
        project.json("why", path)["results"],
        [each for each in (*graph["results"], *graph["related"]) if each["id"].startswith("m-")],
    ]
    return [{each["id"] for each in answer} for answer in answers]


def test_a_split_file_is_followed_to_the_part_that_a_memory_is_about(sync):
    pull = remember(sync, "src/sync.py", "pull_batch is slow on Mondays")
    whole = remember(sync, "src/sync.py", "Everything here is slow without a network")
    head, push, rest = SYNC.split("\n\n\n")
    sync.git("rm", "src/sync.py")
    padding = "".join(f"EXTRA_{n} = {n}\n" for n in range(40))
    parts = {"src/sync/push.py": f"{head}\n{push}\n{padding}", "src/sync/pull.py": rest + padding}
    sync.commit("Split", parts)
    assert notes(sync) == []
    assert found_at(sync, "src/sync/pull.py") == [{pull, whole}] * 4
    assert found_at(sync, "src/sync/push.py") == [{whole}] * 4
    assert {*sync.json("confirm", whole)["results"][0]["files"]} == {*parts}


@pytest.mark.parametrize(("anchor", "now"), [("src", "lib"), ("src/*.py", "lib/*.py")])
def test_a_renamed_folder_is_followed(sync, anchor, now):
    id = remember(sync, anchor, "Everything here is slow without a network")
    (sync.root / "src").rename(sync.root / "lib")
    assert notes(sync) == []
    sync.commit("Rename")
    assert notes(sync) == []
    assert found_at(sync, "lib/sync.py")[:3] == [{id}] * 3
    assert sync.json("confirm", id)["results"][0]["files"] == [now]


def test_a_memory_from_the_first_release_is_judged_by_its_names(sync):
    id = sync.json("remember", ABOUT_SYNC, "--file", "src/sync.py")["id"]
    path = sync.json("show", id)["path"]
    sync.commit("As 0.1 wrote it", {path: re.sub(r"(?m)^names:\n(  .*\n)+", "", sync.read(path))})
    assert sync.json("show", id)["names"] == {}
    sync.commit("Edit", {"src/sync.py": SYNC.replace("return send(", "return post(")})
    assert notes(sync) == []
    sync.commit("Change", {"src/sync.py": SYNC.replace("timeout=30", "timeout=45")})
    assert sync.clone("teammate").json("search", "retries")["results"][0]["drift"] == "changed"
    assert notes(sync) == ["src/sync.py no longer has `timeout=30`"]


def test_an_imported_memory_is_compared_with_the_code_of_its_date(project, monkeypatch):
    for date, text in (("2025-01-01", SYNC), ("2025-03-01", SYNC.replace("SYNC_TOKEN_PATH", "SYNC_KEY"))):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{date}T12:00:00Z")
        project.commit("Work", {"src/sync.py": text})
    lines = [
        {"id": id, "type": "convention", "content": content, "recorded_at": f"{date}:00Z"}
        for id, content, date in (
            ("mx-1", "Deploys need SYNC_TOKEN_PATH", "2025-02-01T12:00"),
            ("mx-2", "SYNC_KEY has replaced SYNC_TOKEN_PATH", "2025-04-01T12:00"),
            ("mx-3", "Renamed SYNC_TOKEN_PATH, a minute before committing it", "2025-03-01T11:59"),
        )
    ]
    project.write(".mulch/expertise/sync.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines))
    project.run("import", ".mulch")
    assert [each["title"] for each in project.json("stale")["results"]] == ["Deploys need SYNC_TOKEN_PATH"]


def test_a_typescript_function_after_an_imported_generic_type_is_not_gone(project):
    code = "export function total() {\n  return 1;\n}\n"
    project.commit("Code", {"cart.ts": code})
    remember(project, "cart.ts#total")
    project.commit("Add a type", {"cart.ts": f'type Rows = import("./db").Page<string>\n{code}'})
    assert notes(project) == []


def test_fingerprints_and_names_of_code_about_passwords_are_no_secrets(project):
    code = "MAX_TOKENS = 4096\n\n\ndef check_password(password):\n    pass\n\n\ndef api_key():\n    pass\n"
    project.commit("Code", {"bin/password": code, "auth.py": code})
    anchors = ("--file", "auth.py#check_password", "--file", "bin/password:4-5")
    project.run("remember", "api_key() ignores MAX_TOKENS, which is 4096", *anchors)
    assert "0 problems" in project.run("check").out


@pytest.mark.parametrize("names", ['"../outside.py": [refresh_token]', 'src/auth.py: ["(", "ttl="]'])
def test_hand_written_names_that_point_at_nothing_stop_no_command(shop, names):
    header = f"id: m-0000000001\nfiles: [src/auth.py]\nnames:\n  {names}"
    shop.commit("Add a note", {"oak/memories/tabs.md": f"---\n{header}\n---\n# Tabs race in refresh_token\n"})
    assert stale(shop) == []
    assert "drift" not in shop.run("search", "tabs race").out
