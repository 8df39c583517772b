"""With nothing recorded, the reverts and fixes behind some code are told to whoever changes it."""

import json
import subprocess
import sys
import time

import pytest
from test_agent_commits import Agent

START = """import time


def charge(order, gateway):
    receipt = gateway.charge(order.total)
    order.save(receipt)
    return receipt


def refund(order, gateway):
    amount = round(order.total)
    gateway.refund(order.id, amount)
    return amount


def invoice(order):
    lines = [item.name for item in order.items]
    return sorted(lines)
"""
PLAIN, KEYED = "gateway.charge(order.total)", "gateway.charge(order.total, key=order.id)"
SERIAL, THREADED = (
    "    gateway.refund(order.id, amount)\n",
    "    pool.submit(gateway.refund, order.id, amount)\n",
)
FIX = """Fix double charges on retry

The gateway can time out after it has taken the money, so a retry has to send the same key.

Closes #12
Reviewed-by: Bo Example <bo@example.com>"""
WHY_REVERTED = "The gateway rejects two refunds at once for one merchant."


def change(project, message, old, new, path="pay.py"):
    text = project.read(path)
    assert old in text
    return project.commit(message, {path: text.replace(old, new)})


def revert(project, commit, reason):
    project.git("revert", "--no-edit", commit)
    project.git("commit", "--amend", "-m", f"{project.git('log', '-1', '--format=%B')}\n\n{reason}")
    return project.git("rev-parse", "HEAD")


@pytest.fixture
def shop(project):
    project.commit("Take payments", {"pay.py": START})
    project.fix = change(project, FIX, PLAIN, KEYED)
    project.revert = revert(
        project, change(project, "Refund in a thread pool", SERIAL, THREADED), WHY_REVERTED
    )
    return project


def told(project, place):
    return [each["commit"] for each in project.json("why", place)["history"]]


def edit(project, old, new, session="s-1", tool="Edit", arguments=None):
    project.write("pay.py", project.read("pay.py").replace(old, new))
    arguments = arguments or {"file_path": "pay.py", "old_string": old, "new_string": new}
    payload = {"hook_event_name": "PostToolUse", "session_id": session, "cwd": str(project.root)}
    payload |= {"tool_name": tool, "tool_input": arguments}
    out = project.spawn("hook", "claude-code", stdin=json.dumps(payload)).out
    return json.loads(out)["hookSpecificOutput"]["additionalContext"] if out.strip() else ""


def test_why_follows_symbols_and_lines(shop):
    assert told(shop, "pay.py") == [shop.revert, shop.fix]
    assert told(shop, "pay.py#charge") == told(shop, "pay.py:6") == [shop.fix]
    assert told(shop, "pay.py#invoice") == []
    out = shop.run("why", "pay.py#charge").out
    assert shop.fix[:10] in out and "send the same key." in out
    assert "Nothing is recorded" not in out and "Reviewed-by" not in out and "#12" not in out
    assert WHY_REVERTED in shop.run("why", "pay.py#refund").out
    assert shop.git("status", "--porcelain") == "" and not (shop.root / "oak").exists()


def test_a_fix_is_followed_to_another_folder_and_layout_until_its_lines_are_gone(shop):
    assert told(shop, "pay.py#charge") == [shop.fix]
    shop.git("rm", "-q", "pay.py")
    text = shop.git("show", "HEAD:pay.py").replace("    ", "\t").replace("\n", "\r\n")
    shop.commit("Move", {"src/pay.py": "# Payments\r\n" + text})
    assert told(shop, "src/pay.py#charge") == [shop.fix]
    change(shop, "Use the queue", KEYED, "queue.put(order)", "src/pay.py")
    assert told(shop, "src/pay.py#charge") == []


LONG = "The invoice lines were sorted in a way that confused everyone who read the items of an order."


@pytest.mark.parametrize(
    ("message", "new"),
    [
        ("Fix the order of invoice lines", "sorted(lines, key=len)"),
        (
            "Fix invoice lines\n\nFixes #7\nSigned-off-by: Ada Example <ada@example.com>",
            "sorted(lines, key=len)",
        ),
        (
            "Fix invoice lines\n\n- sort the lines of the invoice by length\n- update the tests",
            "sorted(lines, key=len)",
        ),
        (f"Fix a typo\n\n{LONG}", "sorted(line)"),
        (f"Fix formatting\n\n{LONG}", "sorted(\n        lines,\n    )"),
        (f"Fix a comment\n\n{LONG}", "sorted(lines)  # by name"),
        (f"feat: sort invoice lines by length\n\n{LONG}\n\nFixes #7", "sorted(lines, key=len)"),
        (f"Fix the invoice's version\n\n{LONG}", "sorted(lines, version='2.1.0')"),
        (f"Fix the invoice's version\n\n{LONG}", "sorted(lines, version='0.10.1.0')"),
        (
            "Fix invoice lines\n\nReviewers: Ada K. Lovelace, Bo Invoice, Cy Lines, Di Sorted, Ed Example",
            "sorted(lines, key=len)",
        ),
        (
            'Sort lines (#8)\n\n* Revert "Try"\n\nThis reverts commit 1234567.\n\nIt broke invoice lines.',
            "sorted(lines, key=len)",
        ),
        (
            "Fix invoice lines\n\nReviewers: Ada Lovelace Example <ada@example.com>, Bo Invoice\n"
            "Example <bo@example.com>, Cy Lines Example <cy@example.com>",
            "sorted(lines, key=len)",
        ),
    ],
)
def test_what_teaches_nothing_is_not_shown(shop, message, new):
    change(shop, message, "sorted(lines)", new)
    assert told(shop, "pay.py#invoice") == []


def test_a_revert_is_not_shown_once_the_change_is_back(shop):
    shop.git("revert", "--no-edit", shop.revert)
    assert told(shop, "pay.py#refund") == []


def test_a_message_is_masked_and_stays_text(shop):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    message = f"Fix invoice\n\n{LONG} Use {secret} \x1b[31m\u202e @everyone <img src=x>."
    change(shop, message, "sorted(lines)", "sorted(lines, key=len)")
    out = shop.run("why", "pay.py#invoice").out
    assert "confused everyone" in out and not any(each in out for each in (secret, "\x1b", "\u202e"))
    assert not any(secret.encode() in file.read_bytes() for file in shop.root.glob(".oak/index/cache.db*"))
    change(shop, "Simplify", "sorted(lines, key=len)", "sorted(lines)")
    comment = shop.run("review", "HEAD~1", "--format", "markdown").out
    assert "undoes a fix" in comment and "<img" not in comment and "@everyone" not in comment


def test_a_review_is_told_what_it_undoes(shop):
    shop.git("switch", "-qc", "work")
    change(shop, "Speed refunds up", SERIAL, THREADED)
    change(shop, "Simplify", KEYED, PLAIN)
    back, undone = shop.json("review", "main")["warnings"]
    assert (back["kind"], back["path"], back["line"]) == ("undoes", "pay.py", 12)
    assert all(each in back["message"] for each in ("brings back", shop.revert[:10], WHY_REVERTED))
    assert "undoes a fix" in undone["message"] and shop.fix[:10] in undone["message"]
    assert "::warning file=pay.py,line=12" in shop.run("review", "main", "--format", "github").out


def test_a_review_shows_the_history_of_only_the_code_that_it_changes(shop):
    shop.git("switch", "-qc", "work")
    change(shop, "Reverse", "sorted(lines)", "sorted(lines, reverse=True)")
    assert shop.run("review", "main", "--format", "markdown").out == ""
    change(shop, "Key by attempt", "key=order.id", "key=new_key()")
    review = shop.json("review", "main")
    assert [each["commit"] for each in review["history"]] == [shop.fix] and not review["warnings"]
    assert "send the same key" in shop.run("review", "main").out


def test_a_revert_without_a_reason_is_told_only_when_its_change_comes_back(shop):
    shop.git("revert", "--no-edit", change(shop, "Cache", "sorted(lines)", "cache.get(order.id, lines)"))
    assert told(shop, "pay.py#invoice") == []
    change(shop, "Cache again", "sorted(lines)", "cache.get(order.id, lines)")
    assert "brings back" in shop.run("review", "HEAD~1").out


def test_context_has_the_history_of_the_code_that_a_task_is_about(shop):
    found = shop.json("context", "Retry a failed charge", "--file", "pay.py#charge")
    assert [each["commit"] for each in found["history"]] == [shop.fix]
    assert WHY_REVERTED in shop.run("context", "Make refunds faster", "--file", "pay.py").out
    elsewhere_in_file = shop.json(
        "context", "In the invoice function, sort the lines of an order's items by name"
    )
    assert elsewhere_in_file["code"] and elsewhere_in_file["history"] == []
    assert shop.json("context", "Sort the lines", "--file", "pay.py#invoice")["history"] == []


def test_a_hook_tells_history_once_on_an_edit_of_that_code(shop):
    shop.run("init")
    assert edit(shop, "", "", tool="Read", arguments={"file_path": "pay.py"}) == ""
    assert edit(shop, "sorted(lines)", "sorted(lines, reverse=True)") == ""
    assert edit(shop, "order.save(receipt)", "order.store(receipt)") == ""
    said = edit(shop, "key=order.id", "key=new_key()")
    assert shop.fix[:10] in said and "send the same key" in said and WHY_REVERTED not in said
    assert edit(shop, "key=new_key()", "key=order.id") == ""
    assert edit(shop, "key=order.id", "key=other_key()") == ""
    shop.git("checkout", "pay.py")
    assert "undoes a fix" in edit(shop, KEYED, PLAIN)
    shop.git("checkout", "pay.py")
    assert "undoes a fix" in edit(shop, ", key=order.id", "", "s-2")
    unwritten = {"file_path": "pay.py", "old_string": SERIAL, "new_string": THREADED}
    assert "brings back" in edit(shop, "", "", arguments=unwritten)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("key=order.id", "idempotency_key=order.number"),
        ("key=order.id", "key=order.id, timeout=5"),
        (f"    receipt = {KEYED}", f"    return pay(order)\n\n\ndef pay(order):\n    receipt = {KEYED}"),
        ("    order.save(receipt)", "    log(receipt)\n    order.save(receipt)"),
        (START[START.index("def charge") : START.index("def refund")].replace(PLAIN, KEYED), ""),
    ],
    ids=["renamed", "added to", "moved", "unrelated neighbour", "dropped whole"],
)
def test_an_edit_that_leaves_a_fix_in_effect_is_told_nothing(shop, old, new):
    change(shop, "Tidy", old, new)
    review = shop.json("review", "HEAD~1")
    assert review["history"] == review["warnings"] == []


def history_of(project, old, new):
    """What a review of this edit is told, which must be what the hook tells."""
    said = edit(project, old, new, session=project.git("rev-parse", "HEAD"))
    project.commit("Edit", {"pay.py": project.read("pay.py")})
    review = project.json("review", "HEAD~1")
    assert not review["warnings"] and said.count("[git history]") == len(review["history"])
    return [each["commit"] for each in review["history"]]


GUARD = """    if order.country == "JP" and order.currency != "JPY":
        rate = bank.rate(order.currency, "JPY", order.day)
        lines.append(conversion(order.total * rate))
"""
CONVERSION = (
    "\n\nThe Japanese tax office rejects a whole batch when one invoice in a foreign currency lacks "
    "the conversion to yen at the bank's rate on the day of the order."
)
RETURN = "    return sorted(lines)\n"


@pytest.mark.parametrize(
    ("subject", "old", "new", "is_told"),
    [
        ("fix: convert invoices", GUARD, "    lines += conversions(order, today())\n", True),
        ("Convert invoices", GUARD, "    lines += foreign(order, today())\n", False),
        ("fix: convert invoices", "order.total * rate", "order.total * rate + rate_fee()", False),
        ("fix: convert invoices", RETURN, f"    lines.append(bank.rate(order.day))\n{RETURN}", False),
    ],
    ids=["rewritten", "rewritten, with too few signs of a fix", "a small part", "beside it"],
)
def test_an_edit_is_told_of_a_fix_if_it_rewrites_most_of_it(shop, subject, old, new, is_told):
    text = shop.read("pay.py").replace(RETURN, GUARD + RETURN)
    commit = shop.commit(subject + CONVERSION, {"pay.py": text, "tests/test_pay.py": "assert True\n"})
    shop.run("init")
    assert told(shop, "pay.py#invoice") == [commit]
    assert history_of(shop, old, new) == [commit] * is_told


def test_replacing_a_value_that_a_commit_explains_is_told(shop):
    change(shop, "Time out", "order.save(receipt)", "order.save(receipt, timeout=5)")
    message = (
        "Raise the timeout\n\nA failover of the database blocks writers for about twenty seconds, and "
        "giving up sooner loses the receipt of money that was already taken."
    )
    commit = change(shop, message, "timeout=5", "timeout=30")
    shop.run("init")
    assert history_of(shop, "timeout=30", "timeout=10") == [commit]


def test_a_clean_up_with_a_long_message_is_not_told_to_a_rewrite(shop):
    message = (
        "Take invoice lines in order\n\nThe `ordered` helper does the same as `sorted` for lines, and "
        "using it everywhere makes the next step of this series much easier to follow."
    )
    change(shop, message, "sorted(lines)", "ordered(lines)")
    shop.run("init")
    assert history_of(shop, "ordered(lines)", "lines[::-1]") == []


def test_a_message_that_only_quotes_gits_words_is_no_revert(shop):
    message = f'Add an undo option\n\nIt writes "This reverts commit {shop.fix}" on the invoice lines.'
    change(shop, message, "sorted(lines)", "undo(lines)")
    assert "revert" not in [each["kind"] for each in shop.json("why", "pay.py#invoice")["history"]]


def test_a_fix_that_leaves_with_a_large_block_is_not_told(shop):
    block = "".join(f"    receipt.add(order.field_{number})\n" for number in range(12))
    change(shop, "Fill receipts", "    order.save", f"{block}    order.save")
    shop.run("init")
    assert history_of(shop, f"{KEYED}\n{block}", "receipts.charged(order)\n") == []


@pytest.mark.parametrize(
    "message",
    [
        f"fix(tax): add the missing CNY{CONVERSION}",
        f"Add the missing CNY{CONVERSION}\n\nResolves #7",
        f"Add the missing CNY{CONVERSION}\n\nReported-by: Bo Example",
        f"Add CNY, which 1a2b3c4 missed{CONVERSION}",
    ],
    ids=["type", "issue", "trailer", "commit"],
)
def test_a_new_definition_or_entry_is_shown_only_if_it_is_declared_a_fix(project, message):
    project.commit("Start", {"pay.py": f'CURRENCIES = [\n    "EUR",\n]\n{START}'})
    change(project, f"Accept JPY{CONVERSION}\n\nCloses #3", '"EUR",\n', '"EUR",\n    "JPY",\n')
    yen = "def yen(order):\n    return bank.rate(order.day)\n\n\ndef invoice"
    change(project, f"Add a conversion{CONVERSION}", "def invoice", yen)
    assert told(project, "pay.py") == []
    fix = change(project, message, '"EUR",\n', '"CNY",\n    "EUR",\n')
    assert told(project, "pay.py") == [fix]


def test_a_reason_leaves_out_what_only_introduces_pasted_text(shop):
    message = f"Fix invoices\n\nTo reproduce:\n\n    shop invoice 7\n\n{LONG} We now:\n- sort by length"
    change(shop, message, "sorted(lines)", "sorted(lines, key=len)")
    assert shop.json("why", "pay.py#invoice")["history"][0]["reason"] == LONG


def test_gits_words_about_a_reverted_merge_are_no_reason(shop):
    message = f'Revert "Merge"\n\nThis reverts commit {shop.fix}, reversing\nchanges made to {shop.revert}.'
    change(shop, message, "sorted(lines)", "list(lines)")
    assert told(shop, "pay.py#invoice") == []


def test_in_a_long_function_a_revert_is_told_only_at_its_lines_or_by_its_subject(shop):
    steps = "".join(f"    audit(order, step={number})\n" for number in range(12))
    change(shop, "Audit", "    return amount", f"{steps}    return amount")
    shop.run("init")
    assert history_of(shop, "round(order.total)", "round(order.total - order.fee)") == []
    assert history_of(shop, "audit(order, step=9)", "thread_pool.run(audit, order)") == [shop.revert]


def test_an_edit_in_a_short_function_is_told_of_its_revert(shop):
    shop.run("init")
    assert history_of(shop, "round(order.total)", "round(order.total - order.fee)") == [shop.revert]
    assert history_of(shop, "round(order", "int(order") == []  # only a name differs


def test_a_revert_stays_with_its_function_after_its_lines_have_changed(shop):
    change(shop, "Refund through the bank", "gateway.refund(order.id, amount)", "bank.pay(order, amount)")
    shop.run("init")
    assert told(shop, "pay.py#refund") == [shop.revert]
    assert history_of(shop, "round(order.total)", "round(order.total - order.fee)") == []
    assert history_of(shop, "bank.pay(order, amount)", "thread_pool.run(bank.pay, order, amount)") == [
        shop.revert
    ]


def test_a_small_change_that_is_explained_at_length_need_not_call_itself_a_fix(shop):
    message = (
        "Sort invoice lines without regard to case\n\nThe tax office compares each invoice with its copy, "
        "line by line, and rejects the whole batch when two lines arrive in another order."
    )
    commit = change(shop, message, "sorted(lines)", "sorted(lines, key=str.lower)")
    assert told(shop, "pay.py#invoice") == [commit]
    extra = "".join(f"    receipt.lines.append(order.field_{number})\n" for number in range(12))
    change(shop, message, "    return receipt", f"{extra}    return receipt")
    assert told(shop, "pay.py#charge") == [shop.fix]


def test_removing_a_guard_undoes_a_fix_after_the_lines_around_it_have_changed(shop):
    guard = "    if not order.items:\n        raise EmptyOrder(order.id)\n"
    commit = change(shop, f"Fix empty invoices\n\n{LONG}", "    lines = [", f"{guard}    lines = [")
    change(shop, "Use titles", "item.name", "item.title")
    change(shop, "Simplify", guard, "")
    (warning,) = shop.json("review", "HEAD~1")["warnings"]
    assert "undoes a fix" in warning["message"] and commit[:10] in warning["message"]


def test_a_fix_to_types_or_to_a_build_file_is_not_shown(shop):
    change(shop, f"Fix the invoice's signature\n\n{LONG}", "invoice(order)", "invoice(order: Order)")
    change(shop, f"Fix the invoice's lines\n\n{LONG}", "lines = [", "lines: list[str] = [")
    assert told(shop, "pay.py#invoice") == []
    shop.commit("Build", {"Makefile": "invoice:\n\tsort lines\n"})
    change(shop, f"Fix the invoice's lines\n\n{LONG}", "sort lines", "sort -n lines", "Makefile")
    assert told(shop, "Makefile") == []


def test_a_fix_to_a_constant_or_a_tested_one_in_any_language_is_shown(project):
    project.commit("Start", {"limits.py": "LINES = 10\n", "invoice.php": "<?php\nsort($lines);\n"})
    message = f"Fix the invoice's lines\n\n{LONG}"
    constant = project.commit(message, {"limits.py": "LINES = 20\n"})
    tested = project.commit(message, {"invoice.php": "<?php\nrsort($lines);\n", "tests/a.php": "<?php\n"})
    assert (told(project, "limits.py"), told(project, "invoice.php")) == ([constant], [tested])


def test_a_fix_is_recognised_in_any_human_language(shop):
    message = (
        "Rechnungen stabil sortieren\n\nDas Finanzamt vergleicht jede invoice zeilenweise mit ihrer Kopie "
        "und lehnt den ganzen Stapel ab, sobald `lines` anders ankommt."
    )
    commit = change(shop, message, "sorted(lines)", "sorted(lines, key=str.lower)")
    assert told(shop, "pay.py#invoice") == [commit]


@pytest.mark.parametrize("is_tested", [True, False])
def test_a_fix_in_two_places_is_told_to_an_edit_only_with_more_signs(shop, is_tested):
    text = (
        shop.read("pay.py").replace(RETURN, GUARD + RETURN).replace("order.save(receipt)", "save(receipt, 1)")
    )
    test = {"tests/test_pay.py": "assert True\n"} if is_tested else {}
    commit = shop.commit(f"fix: convert invoices{CONVERSION}", {"pay.py": text, **test})
    shop.run("init")
    assert told(shop, "pay.py#invoice") == [commit]
    assert history_of(shop, GUARD, "    lines += foreign(order, today())\n") == [commit] * is_tested


def test_a_revert_in_another_file_of_the_same_name_is_not_told(shop):
    shop.commit("Copy the refunds", {"legacy/pay.py": "def refund(order):\n    return order.total\n"})
    assert told(shop, "legacy/pay.py#refund") == []


def test_a_hook_with_nothing_to_say_opens_no_database(shop):
    shop.run("init")
    edit(shop, "sorted(lines)", "sorted(lines, reverse=True)")
    arguments = {
        "file_path": "pay.py",
        "old_string": "sorted(lines)",
        "new_string": "sorted(lines, reverse=True)",
    }
    payload = {
        "hook_event_name": "PostToolUse",
        "session_id": "s-1",
        "cwd": str(shop.root),
        "tool_use_id": "2",
    }
    payload |= {"tool_name": "Edit", "tool_input": arguments}
    command = [sys.executable, "-X", "importtime", "-m", "oakgit", "hook", "claude-code"]
    loaded = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True).stderr
    assert "mining.edits" in loaded and "sqlite3" not in loaded and "typing" not in loaded


def test_a_hook_reads_patches_and_whole_files_and_puts_memories_first(shop):
    shop.run("init")
    patch = f"*** Begin Patch\n*** Update File: pay.py\n@@\n-{SERIAL}+{THREADED}*** End Patch\n"
    assert "brings back" in edit(shop, SERIAL, THREADED, tool="apply_patch", arguments={"command": patch})
    shop.run("remember", "Totals are in cents", "-t", "gotcha", "--file", "pay.py")
    said = edit(shop, KEYED, PLAIN, "s-2", "Write", {"file_path": "pay.py", "content": "…"})
    assert said.index("Totals are in cents") < said.index("undoes a fix")


def test_a_hook_starts_the_reading_and_does_not_wait_for_it(shop):
    shop.commit("Set up", {"oak/memories/.gitkeep": ""})
    assert edit(shop, KEYED, PLAIN) == ""
    for attempt in range(200):
        shop.git("checkout", "pay.py")
        if said := edit(shop, KEYED, PLAIN, f"s-{attempt + 2}"):
            break
        time.sleep(0.3)
    assert shop.fix[:10] in said


def test_a_shallow_clone_has_less_until_it_is_deepened(shop):
    clone = shop.clone("shallow", "--depth=2")
    assert told(clone, "pay.py") == [shop.revert]
    clone.git("fetch", "--unshallow")
    assert told(clone, "pay.py") == [shop.revert, shop.fix]


def test_a_partial_clone_fetches_nothing(shop):
    shop.git("config", "uploadpack.allowFilter", "true")
    clone = shop.clone("partial", "--filter=blob:none")
    missing = clone.git("rev-list", "--objects", "--missing=print", "HEAD")
    assert told(clone, "pay.py") == []
    assert "?" in missing and clone.git("rev-list", "--objects", "--missing=print", "HEAD") == missing


def test_a_file_that_a_partial_clone_lacks_costs_only_its_commit(shop):
    shop.commit(f"Fix the invoice's logo\n\n{LONG}", {"logo.txt": "pixel\n" * 1000})
    shop.git("rm", "-q", "logo.txt")
    shop.git("commit", "-qm", "Drop the logo")
    shop.git("config", "uploadpack.allowFilter", "true")
    assert told(shop.clone("partial", "--filter=blob:limit=2k"), "pay.py") == [shop.revert, shop.fix]


def test_init_shows_what_it_can_tell_and_offers_candidates_once(shop):
    again = (
        "Fix lost receipts\n\nA crash between the charge and the save lost the receipt, so save it durably."
    )
    change(shop, again, "order.save(receipt)", "order.save(receipt, durable=True)")
    warning = "# WARNING: keep these sorted, because the tax office compares\n    # invoices line by line.\n"
    change(shop, "Explain", "    return sorted", f"    {warning}    return sorted")
    rules = "# Rules\n\nThis is a shop.\n\n- Never log card numbers in `pay.py`.\n- Tests are in a folder.\n"
    option = (
        "/// WARNING: with this option the search reads each file into memory, however large.\nstruct A;\n"
    )
    shop.commit("Rules", {"AGENTS.md": rules, "options.rs": option})
    out = shop.run("init").out
    assert WHY_REVERTED in out and "oak inbox" in out
    offered = {each["files"][0]: each for each in shop.json("inbox")["results"]}
    assert set(offered) == {"pay.py#refund", "pay.py#charge", "pay.py#invoice", "pay.py"}
    assert shop.revert[:10] in offered["pay.py#refund"]["body"]
    assert shop.fix[:10] in offered["pay.py#charge"]["body"]
    assert "invoices line by line" in offered["pay.py#invoice"]["body"]
    assert offered["pay.py"]["body"] == "Never log card numbers in `pay.py`.\n\nFrom AGENTS.md."
    assert (offered["pay.py"]["type"], offered["pay.py#refund"]["type"]) == ("decision", "gotcha")
    assert shop.json("memories")["results"] == []

    shop.run("inbox", "accept", "--all")
    assert len(shop.json("memories")["results"]) == 4
    assert told(shop, "pay.py#refund") == []  # the memory says it now
    shop.run("init")
    assert shop.json("inbox")["results"] == []


def test_an_agent_turns_the_candidates_into_memories_in_one_commit(shop):
    shop.commit("Rules", {"AGENTS.md": "- Never log card numbers in `pay.py`.\n"})
    shop.run("init")
    agent, start = Agent(shop), shop.git("rev-parse", "HEAD")
    for each in agent.call("oak_inbox")["results"]:
        agent.call("oak_answer", id=each["id"], answer="accept")
    agent.shell("git commit -qm 'Add the first memories'")
    assert shop.git("rev-parse", "HEAD~1") == start
    assert len(shop.git("show", "--format=", "--name-only", "--", "oak/memories").split()) == 2


@pytest.mark.parametrize("path", ["my shop/zählung.py", 'a "b".py'])
def test_any_file_name_and_git_settings(project, path):
    for setting in ("diff.noprefix", "diff.suppressBlankEmpty", "log.showSignature", "diff.mnemonicPrefix"):
        project.git("config", setting, "true")
    project.git("config", "color.ui", "always")
    project.commit("Take payments", {path: START})
    fix = change(project, FIX, PLAIN, KEYED, path)
    assert told(project, f"{path}#charge") == [fix]


def test_a_session_names_the_past_commit_that_it_was_told_about(shop):
    shop.run("init")
    edit(shop, KEYED, PLAIN, session="s-1")
    told = shop.json("sessions", "show", "s-1")["told"]
    assert "Fix double charges on retry" in [each["title"] for each in told]
