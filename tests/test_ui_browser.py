"""A person at the Activities page, in headless Chromium."""

import json
import re
import shutil
import threading
from contextlib import ExitStack, nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from axe_playwright_python.sync_playwright import Axe
from journals import Agent
from playwright.sync_api import expect, sync_playwright
from serving import serving

from oakgit import Filter
from oakgit.sessions.actions import summarize_session

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
REFRESH = "def refresh(user):\n    return user.token\n"
PLAN = "# Move billing to queues\n\n## Steps\n\n1. Add the invoice queue.\n"

pytestmark = [pytest.mark.skipif(not CHROMIUM, reason="needs Chromium"), pytest.mark.xdist_group("browser")]


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])


class Person:
    def __init__(self, page, server):
        self.page, self.server = page, server

    def opens(self, path):
        self.page.goto(self.server.origin + path)

    def follows(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=name, exact=True).first.click()

    def fills(self, within, fields):
        for name, value in fields.items():
            field = self.page.locator(f"{within} [name={name}]")
            is_list = field.evaluate("field => field.tagName") == "SELECT"
            field.select_option(value) if is_list else field.fill(value)

    def presses(self, name, within="main", refused=False, **fields):
        """Press a button, and fill in and submit the dialog if it opens one. A refusal stays on the page."""
        button = self.page.locator(within).get_by_role("button", name=name, exact=True).first
        if button.get_attribute("data-ask") is not None:
            button.click()
            self.fills("dialog[open]", fields)
            button = self.page.locator("dialog[open] .primary")
        else:
            self.fills("main", fields)
        with nullcontext() if refused else self.page.expect_navigation():
            button.click()

    def sees(self, text, within="body"):
        expect(self.page.locator(within).first).to_contain_text(text, use_inner_text=True)


@pytest.fixture
def visit(browser, project):
    """Start the server and follow its link. No page may log an error or ask another host for anything."""
    faults = []

    def start(path):
        server = stack.enter_context(serving(project))
        page = stack.enter_context(browser.new_context()).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(server.origin) or faults.append(sent.url))
        page.goto(server.link.replace("/?", f"{path}?"))
        return Person(page, server)

    with ExitStack() as stack:
        yield start
    assert faults == []


def last(project):
    assert project.git("status", "--porcelain") == ""
    return project.git("log", "-1", "--format=%s")


def test_a_memory_from_writing_to_deleting(project, visit):
    project.commit("Add", {"auth.py": REFRESH})
    Agent(project, "bystander").asked("Tidy the docs")
    person = visit("/memories")

    person.follows("New memory")
    text = "Two **tabs** race.\n\n<script>x()</script> ![logo](/logo.png)"
    person.presses("Save", title="Café race", text=text, type="gotcha", tags="auth", files="auth.py#refresh")
    assert last(project) == 'oak: remember "Café race"'
    (record,) = project.oak.memories().results
    assert (record.body, record.type, record.tags, record.session) == (text, "gotcha", ("auth",), None)
    person.sees(f"Committed as {project.git('rev-parse', 'HEAD')[:7]}")
    person.sees("<script>x()</script> Image: logo", "article")
    person.sees("return user.token", "#code")

    project.commit("Lock", {"auth.py": REFRESH.replace("user.token", "lock(user)")})
    person.sees("Code changed", "#code")
    person.follows("Stale")
    person.sees("“Lock” by Ada Example")
    person.presses("Still holds")
    assert last(project) == 'oak: confirm "Café race"'
    person.sees("Nothing is stale")

    person.opens(f"/memories/{record.id}")
    person.presses("Helpful")
    assert project.git("show", "--name-only", "--format=").startswith("oak/feedback/")
    person.presses("Resolve", reason="Takes a lock now")
    assert last(project) == 'oak: resolve "Café race"'
    assert "Oak-Reason: Takes a lock now" in project.git("log", "-1", "--format=%b")
    assert "Oak-Session" not in project.git("log", "--format=%b")
    person.sees("“Takes a lock now”", "#history")
    for verb in ("Reopen", "Archive", "Unarchive", "Delete"):
        person.presses(verb)
        assert last(project) == f'oak: {verb.lower()} "Café race"'
    person.sees("No active memories")


def test_an_edit_over_a_changed_file_is_refused_and_keeps_the_typed_text(project, visit):
    saved = project.oak.remember("Tokens expire after 15 minutes", tags="auth")
    person = visit(f"/memories/{saved.id}")
    person.follows("Edit")
    person.presses("Save")
    person.sees("Nothing changed")

    person.follows("Edit")
    project.oak.edit(saved.id, text="Tokens expire after 20 minutes")
    person.presses("Save", refused=True, text="Tokens expire after 5 minutes")

    person.sees("changed while you were editing", "[role=alert]")
    person.sees("20 minutes", "details")
    expect(person.page.locator("[name=text]")).to_have_value("Tokens expire after 5 minutes")
    assert project.oak.show(saved.id).body == "Tokens expire after 20 minutes"
    person.presses("Save over it")
    assert last(project) == 'oak: edit "Tokens expire after 5 minutes"'

    project.git("switch", "--quiet", "--detach")
    person.presses("Archive")
    person.sees("1 write not committed yet")
    project.git("switch", "--quiet", "main")
    person.presses("Commit now")
    assert last(project) == 'oak: archive "Tokens expire after 5 minutes"'


def test_searching_filtering_and_bulk_actions_on_a_list_that_keeps_itself_current(project, visit):
    webhook = project.oak.remember("Webhooks can arrive twice", type="gotcha", tags="orders").id
    money = project.oak.remember("Keep money as integer cents", type="decision").id
    person = visit("/memories")
    page, titles = person.page, person.page.locator(".rows h2")

    page.keyboard.type("/webhook")
    expect(page.locator(".rows > li:first-child mark").first).to_have_text("Webhooks")
    expect(page.locator("[name=q]")).to_be_focused()
    assert page.url.endswith("/memories?q=webhook")
    person.fills("main", {"q": "x" * 10_001})
    person.sees("10,000", "#trouble")
    person.fills("main", {"q": "", "type": "gotcha", "tag": "orders"})
    expect(titles).to_have_text(["Webhooks can arrive twice"])
    page.reload()
    assert page.url.endswith("/memories?type=gotcha&tag=orders")
    expect(page.locator("[name=type]")).to_have_value("gotcha")

    person.follows("Memories")
    page.keyboard.type("jxjx")
    project.write("oak/memories/hand.md", "---\ncreated: 2099-01-01\n---\n# Written by hand\n")
    expect(titles.first).to_have_text("Written by hand")
    expect(page.locator(".rows > li:last-child h2 a")).to_be_focused()
    person.sees("2 selected")
    project.commit()
    person.presses("Tag", add="core", remove="orders")
    assert last(project) == "oak: tag 2 records"
    assert [project.oak.show(id).tags for id in (webhook, money)] == [("core",), ("core",)]

    steps = {"Resolve": "", "Reopen": "resolved", "Archive": "", "Unarchive": "archived", "Delete": "all"}
    for verb, status in steps.items():
        person.opens(f"/memories?status={status}&tag=core")
        page.get_by_label("Select all on this page").check()
        person.presses(verb)
        assert last(project) == f"oak: {verb.lower()} 2 records"
    assert [record.title for record in project.oak.memories().results] == ["Written by hand"]


def test_sessions_and_their_plans(project, visit):
    source = project.write(".claude/plans/billing.md", PLAN)
    project.commit()
    Agent(project, "first").asked("Find the slow invoice query").replies().ends()
    Agent(project, "second").asked("Paint the logo").replies().ends()
    agent = Agent(project, "planner").asked("Plan the billing move")
    agent.send("tool", key="call", tool="Bash", input={"command": "pytest"}, error="1 failed", ms=4200)
    agent.uses("Write", file_path=str(source), content=PLAN).replies("The plan is **ready**.")
    project.oak.remember("Billing runs from cron", session="planner")
    person = visit("/sessions")

    def shown():
        return project.json("sessions", "show", "planner")

    person.follows("Plan the billing move")
    person.sees(re.compile(r"Bash\s+pytest\s+Failed\s+4.2 s"), ".batch")
    person.sees("The plan is ready.", ".reply")
    person.sees(re.compile(r'Billing runs from cron\s+Wrote.*oak: remember "Billing', re.S), ".aside")
    person.presses("Link a parent", refused=True, other="planner")
    person.sees("can't be linked to itself", "dialog[open] [role=alert]")
    person.page.keyboard.press("Escape")
    person.presses("Link a parent", other="slow invoice")
    person.presses("Link a session", other="second")
    person.sees("Find the slow invoice query", "#lineage")
    assert shown()["parent_session_id"] == "first"
    assert {"id": "second", "title": "Paint the logo", "how": "linked"} in shown()["related"]
    summarize_session(project.store, "planner", "My own words")
    for button in ("Unlink parent", "Unlink", "Complete", "Regenerate summary"):
        person.presses(button)
    person.sees("Your own summary stays", ".notices")
    person.presses("Rename", title="Billing plan")
    now = shown()
    assert (now["parent_session_id"], now["status"], now["title"]) == (None, "completed", "Billing plan")
    assert now["summary"] == "My own words" and "linked" not in [other["how"] for other in now["related"]]
    assert last(project) == 'oak: remember "Billing runs from cron"'
    person.presses("Share summary")
    assert last(project) == 'oak: share "Billing plan"'
    assert "Oak-Session" not in project.git("log", "-1", "--format=%b")
    assert project.oak.memories(Filter(types=("session_summary",))).results[0].session == "planner"

    person.follows("Plans")
    person.follows("Move billing to queues")
    project.commit("Extend", {".claude/plans/billing.md": PLAN + "2. Tell support.\n"})
    person.presses("Refresh from source")
    person.sees("Tell support.", "article ol")
    steps = {"Share": "share", "Mark done": "finish", "Abandon": "abandon", "Reopen": "mark active"}
    for button, verb in steps.items():
        person.presses(button)
        assert last(project) == f'oak: {verb} "Move billing to queues"'
        expect(person.page.locator("main button:focus")).to_have_count(1)

    person.opens("/sessions/planner")
    person.presses("Delete")
    expect(person.page.locator(".rows h2")).to_have_count(2)
    assert project.oak.memories().total == 2


def noted(project, session, words):
    Agent(project, session).asked("Add logging").uses("Edit", file_path="log.py").replies().ends()
    project.run("explore", words, "--session", session)


def test_the_inbox_the_backlog_and_reports(project, visit):
    noted(project, "one", "Never log the token itself; use its id instead.")
    noted(project, "two", "Always use pnpm here instead of npm.")
    person = visit("/inbox")

    person.sees("2 questions")
    person.follows("Edit")
    person.presses("Save", title="A house rule")
    assert last(project) == "Start"
    person.presses("Accept", within="li:has-text('A house rule')")
    assert last(project) == 'oak: remember "A house rule"'
    assert project.oak.memories().results[0].session in ("one", "two")
    person.page.get_by_label("Select all on this page").check()
    person.presses("Dismiss")
    person.sees("Nothing to review")

    person.follows("Backlog")
    person.presses("Consolidate")
    person.sees("Nothing needed consolidating")
    person.presses("New item", text="Mask logs", priority="HIGH")
    assert last(project) == 'oak: draft "Mask logs"'
    person.presses("Approve")
    assert last(project) == 'oak: approve "Mask logs"'
    person.follows("Mask logs")
    person.presses("Update", status="assigned", assignee="Lin")
    assert last(project) == 'oak: assign "Mask logs"'
    person.presses("Update", status="in_progress")
    person.presses("Update", status="assigned")
    person.sees(re.compile(r"Priority\s+High\s+Assignee\s+Lin"))
    for verb in ("Archive", "Unarchive", "Archive"):
        person.presses(verb)
    person.sees(re.compile(r" archived it.* unarchived it.* archived it", re.S), "#history")
    person.follows("Backlog")
    person.follows("Archived")
    person.sees("Mask logs", ".rows")

    person.follows("Reports")
    person.presses("Turn off")
    assert project.json("schedule", "list")["results"][0]["enabled"] is False
    person.follows("Productivity")
    expect(person.page.locator(".chart").first).to_be_visible()
    person.presses("Save to the repository")
    assert last(project) == "oak: report on productivity"
    person.follows("Saved: ada-example")
    person.sees("2 sessions by Ada Example", "article")


def test_every_page_is_accessible_light_and_wide_or_dark_and_narrow(project, visit):
    project.commit("Add", {"auth/refresh.py": REFRESH})
    old = project.oak.remember("Tokens last an hour").id
    id = project.oak.remember("Tokens are short", files="auth/refresh.py", tags="jwt", supersedes=old).id
    project.commit("Change", {"auth/refresh.py": "import redis\n", "oak/plans/p.md": PLAN})
    project.run("backlog", "add", "Mask logs")
    noted(project, "one", "Never log the token itself; use its id instead.")
    plan = project.json("plans")["results"][0]["id"]
    person = visit(f"/memories/{id}")
    page, axe = person.page, Axe()
    person.sees("Tokens last an hour", "#chain")

    def check():
        found = axe.run(page)
        assert found.violations_count == 0, page.url + found.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url

    paths = f"""/sessions /sessions/one /plans /plans/{plan} /memories?status=all&q=token /memories/{id}
        /memories/new /inbox /backlog /stale /entities /reports /reports/productivity /nowhere"""
    for path in paths.split():
        person.opens(path)
        page.set_viewport_size({"width": 1280, "height": 800})
        check()
        page.get_by_role("button", name="Switch theme").click()
        page.set_viewport_size({"width": 360, "height": 800})
        check()
        page.context.clear_cookies(name="oak-theme")

    person.opens("/entities")
    person.follows("auth")
    person.sees("redis", ".graph")
    person.opens(f"/memories/{id}")
    page.get_by_role("button", name="Resolve").first.press("Enter")
    expect(page.locator("dialog[open] [name=reason]")).to_be_focused()
    check()


def note(name, year, more=""):
    return {
        f"oak/memories/{name}.md": f"---\nid: m-{name}\ncreated: {year}-01-01\n{more}---\n# Note {name}\n"
    }


def test_back_never_moves_a_tick_to_another_row_and_a_notice_names_what_changed(project, visit):
    project.commit("Notes", note("a", 2023) | note("b", 2022) | note("c", 2021) | note("d", 2020))
    person = visit("/memories")
    page = person.page
    for name in "bc":
        page.get_by_label(f"Select Note {name}").check()
    person.follows("Note a")
    project.commit("More", note("new", 2024))
    page.go_back()
    person.sees("Note new")
    assert {box.input_value() for box in page.locator(".tick:checked").all()} <= {"m-b", "m-c"}
    for name in "bc":
        page.get_by_label(f"Select Note {name}").check()
    person.presses("Archive")
    person.sees("Archived “Note b”, “Note c”.", ".notices")

    person.opens("/memories?status=all")
    person.sees("Archived", "#row-m-b")
    person.follows("Note d")
    person.presses("Resolve")
    person.presses("Reopen", reason="It came back")
    person.sees("“It came back”", "#history")
    page.locator(".back").click()
    expect(page).to_have_url(re.compile(r"/memories\?status=all$"))

    page.locator("#row-m-a h2 a").focus()
    project.commit("Older", note("a", 2001))
    expect(page.locator(".rows > li:last-child h2 a")).to_have_text("Note a")
    expect(page.locator("#row-m-a h2 a")).to_be_focused()


def test_what_the_browser_sends_to_another_local_server_opens_nothing(project, visit):
    project.oak.remember("Invoices round half up")
    person, received = visit("/memories"), []
    person.sees("Invoices round half up")

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(self.headers)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        tab = person.page.context.new_page()
        tab.goto(f"http://127.0.0.1:{other.server_port}/")
        stored = tab.evaluate("JSON.stringify(localStorage)")
        other.shutdown()
    server, cookie = person.server, received[0]["Cookie"]
    token = server.link.partition("=")[2]
    assert token not in f"{received[0]} {stored} {person.page.url}"
    assert server.ask("/memories", Cookie=cookie).status == 401
    assert server.ask("/commit", {}, Cookie=cookie, Origin=server.origin).status == 401
    loader = server.ask("/memories", Cookie=cookie, **{"Sec-Fetch-Mode": "navigate"}).text
    assert token not in loader and "Invoices" not in loader
    tab.goto(f"{server.origin}/memories")
    expect(tab.locator(".rows h2")).to_have_text(["Invoices round half up"])


def test_back_after_saving_makes_no_second_memory_and_a_draft_outlives_the_server(project, visit):
    person = visit("/memories")
    page = person.page
    person.follows("New memory")
    cookies = page.context.cookies()
    page.context.clear_cookies()  # as a restarted server, which has a new token, sees it
    person.presses("Save", refused=True, text="Invoices round half up")
    person.sees("Nothing was saved", "#refused")
    page.context.add_cookies(cookies)
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("[name=text]")).to_have_value("Invoices round half up")
    person.presses("Save")
    page.go_back()
    expect(page.locator(".rows h2")).to_have_text(["Invoices round half up"])
    person.follows("New memory")
    expect(page.locator("[name=text]")).to_have_value("")

    person.opens(f"/memories/{project.oak.memories().results[0].id}/edit")
    person.presses("Save", text="Invoices round down", reason="The law changed")
    person.sees("“The law changed”", "#history")


def test_a_watched_session_keeps_each_card_and_follows_its_latest_prompt(project, visit):
    agent = Agent(project, "long", at="2025-03-03T09:00")
    for number in range(1, 30):
        agent.asked(f"Step number {number}").replies(f"Reply {number}.")
    person = visit("/sessions/long")
    next(agent.clock)
    agent.send("compact")
    person.sees("Without a prompt")
    person.sees("Reply 29.")
    agent.asked("Step number 30").replies().asked("Step number 31")
    person.sees("Step number 31")
    expect(person.page.locator(".batch")).to_have_count(30)
    person.follows("Earlier")
    expect(person.page.locator(".prompt")).to_have_text(["Step number 1", "Step number 2"])


def test_on_a_phone_links_are_large_and_a_notice_covers_none(project, visit):
    project.commit(
        "Notes", {k: v for n in range(32) for k, v in note(n, 1990 + n, "session: gone\n").items()}
    )
    person = visit("/memories/m-0")
    page = person.page
    person.sees("session gone")
    expect(page.locator("a[href*='/sessions/']")).to_have_count(0)
    page.set_viewport_size({"width": 360, "height": 640})
    person.opens("/memories")
    page.get_by_label("Select Note 31").check()
    person.presses("Archive")
    assert all(link.bounding_box()["height"] >= 44 for link in page.locator(".side nav a").all())
    overflowing = "links => links.filter(link => link.scrollWidth > link.clientWidth).map(link => link.text)"
    assert page.locator(".side nav a").evaluate_all(overflowing) == []
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    link, notice = (
        page.get_by_role("link", name="Next").bounding_box(),
        page.locator(".notice").first.bounding_box(),
    )
    assert link["y"] + link["height"] <= notice["y"]


def test_the_inbox_shows_each_question_with_its_evidence(project, visit):
    project.commit("Code", {"auth.py": REFRESH})
    project.oak.remember("Refresh returns the token that the user has", files="auth.py#refresh")
    project.commit("Change", {"auth.py": REFRESH.replace("user.token", "issue(user)")})
    project.commit("Pair", note("old", 2020) | note("new", 2021, "resembles: [m-old]\n"))
    project.oak.edit(
        "m-new", title="Note new", text="Note new has ports:\n\n| Port | Use |\n|-|-|\n| WAN | **public** |"
    )
    person = visit("/inbox")
    person.sees("public", ".quoted td strong")
    expect(person.page.locator("#tick-all")).to_be_hidden()
    person.sees(re.compile(r"Newer.*Note new.*Older.*Note old", re.S), "li:has-text('replace the older')")
    person.sees("auth.py#refresh", "li:has-text('still hold')")
    person.presses("Replaces it")
    person.sees("m-new replaces m-old", ".notices")
    assert project.oak.show("m-old").superseded_by == "m-new"
    person.presses("Still holds")
    person.sees("Nothing to review")
    project.commit("Again", {"auth.py": "x = 1\n"})
    person.presses("Resolve", reason="No refresh any more")
    assert "Oak-Reason: No refresh any more" in project.git("log", "-1", "--format=%b")


def test_a_session_shows_what_it_was_told_and_a_memory_that_it_is_uncommitted(project, visit):
    project.commit("Code", {"auth.py": REFRESH})
    project.oak.remember("Two tabs refreshing at once log the user out", type="gotcha", files="auth.py")
    for event in ("PreToolUse", "PostToolUse"):
        call = {"tool_name": "Edit", "tool_input": {"file_path": str(project.root / "auth.py")}}
        payload = {"hook_event_name": event, "session_id": "s-1", "cwd": str(project.root)} | call
        project.spawn("hook", "claude-code", stdin=json.dumps(payload))
    project.git("switch", "--quiet", "--detach")
    waiting = project.oak.remember("Avatars live in S3").id
    person = visit("/sessions/s-1")
    person.sees(re.compile(r"Anchored to auth.py.*Two tabs refreshing", re.S), "#told")
    prompt = {"hook_event_name": "UserPromptSubmit", "prompt": "Why do two tabs refreshing log the user out?"}
    project.spawn("hook", "claude-code", stdin=json.dumps(payload | prompt | {"session_id": "s-2"}))
    person.opens("/sessions/s-2")
    person.sees(re.compile(r"Fits “Why do two tabs.*Two tabs refreshing", re.S), "#told")
    person.follows("Memories")
    person.sees("Not committed", f"#row-{waiting}")
    expect(person.page.locator(".rows").get_by_text("Not committed")).to_have_count(1)
    project.write("oak/memories/hand.md", "---\nid: m-hand\n---\n# Deploys go out on Tuesdays\n")
    person.sees("Not committed", "#row-m-hand")
    project.git("add", "--all")
    project.git("commit", "--message", "By hand")
    expect(person.page.locator(".rows").get_by_text("Not committed")).to_have_count(0)


def test_editing_only_the_text_of_a_short_proposal_changes_its_title_too(project, visit):
    noted(project, "one", "Always run the importer with 4 threads instead.")
    person = visit("/inbox")
    person.follows("Edit")
    person.presses("Save", text="Run the importer with 16 threads.")
    person.presses("Accept", within=".rows")
    assert last(project) == 'oak: remember "Run the importer with 16 threads."'
    assert "16-threads" in project.oak.memories().results[0].path


def test_a_memory_without_anchors_says_that_it_is_stale_and_can_be_confirmed(project, visit):
    project.commit("Code", {"auth.py": "def refresh_token(user):\n    return user.token\n"})
    project.commit("Note", {"oak/memories/a.md": "---\nid: m-a\n---\n# Races\n\n`refresh_token` races.\n"})
    project.commit("Change", {"auth.py": "x = 1\n"})
    person = visit("/memories/m-a")
    person.sees("refresh_token", "#drift")
    person.presses("Still holds")
    assert last(project) == 'oak: confirm "Races"'
    expect(person.page.locator("#drift")).to_have_count(0)
