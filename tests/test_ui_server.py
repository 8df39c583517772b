"""Who `oak ui` lets in, what it refuses, and how it renders what people wrote."""

import socket
import time

import pytest
from journals import Agent
from serving import serving

from oakgit.journal import tasks
from oakgit.learnings.details import record_details
from oakgit.web.markup import gist, markdown, marked
from oakgit.web.routing import ROUTES

PAGES = ("/sessions", "/plans", "/memories", "/inbox", "/backlog", "/stale", "/entities", "/reports")


def until(happened):
    deadline = time.monotonic() + 60
    while not happened():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_only_the_holder_of_the_link_gets_in_and_only_a_post_from_the_page_changes_anything(project):
    id = project.oak.remember("Tokens expire after 15 minutes").id
    head = project.git("rev-parse", "HEAD")
    with serving(project) as server:
        cookie, form = server.cookie, {"id": id}
        entry = server.ask(server.link.removeprefix(server.origin))
        assert server.origin.startswith("http://127.0.0.1:")
        assert (entry.status, entry.headers["Location"]) == (303, f"{server.origin}/")
        assert "HttpOnly" in entry.headers["Set-Cookie"]

        for path in ("/", *PAGES, "/static/page.js", "/nowhere", "/?token=wrong", "/?token=%C3%A9"):
            assert server.ask(path).status == 401
        assert server.ask("/memories", Cookie=cookie + "x").status == 401
        assert server.ask("/memories/delete", form, Origin=server.origin).status == 401
        assert server.ask("/memories", Cookie=cookie, Host="shop.example").status == 403
        assert server.ask("/memories", Cookie=cookie, Host="localhost:9000").status == 200
        assert server.ask("/memories/delete", form, Cookie=cookie).status == 403
        for origin in ("http://shop.example", "http://127.0.0.1:1", "null"):
            assert server.ask("/memories/delete", form, Cookie=cookie, Origin=origin).status == 403
        for path in ("/memories/delete", "/memories/resolve", "/reports/save", "/commit"):
            assert server.get(f"{path}?id={id}").status in (400, 404)
        for path in (*PAGES, f"/memories/{id}", "/reports/knowledge-health"):
            reply = server.get(path)
            assert reply.status == 200
            assert "default-src 'none'; script-src 'self';" in reply.headers["Content-Security-Policy"]
    assert (project.git("rev-parse", "HEAD"), project.git("status", "--porcelain")) == (head, "")


def test_an_empty_repository_says_what_to_do_and_bad_input_is_explained(project):
    with serving(project) as server:
        for path, advice in {
            "/sessions": "oak agents install",
            "/plans": "oak plans add",
            "/memories": "oak import",
            "/inbox": "Nothing to review",
            "/backlog": "Consolidate drafts",
            "/stale": "Give a memory an anchor",
            "/entities": "write a memory",
            "/memories?type=gocha": "did you mean &#39;gotcha&#39;",
            "/memories?page=x": "expected a whole number",
            "/memories/m-none": "No record has the id",
            "/sessions/none": "There is no session",
            "/nowhere": "There is no page",
        }.items():
            assert advice in server.get(path).text
        for route in ROUTES:
            if "POST" in route.methods:
                assert server.post(route.path.replace("{verb}", "resolve")).status in (303, 400)
        refused = server.post("/memories/save", text="Keep <this>", importance="many")
        assert (refused.status, "Keep &lt;this&gt;</textarea>" in refused.text) == (400, True)

        project.write("oak/memories/torn.md", "---\ntags: [a\n---\n# Torn\n")
        project.commit()
        assert "oak/memories/torn.md:" in server.get("/memories").text
    assert project.git("log", "--format=%s").splitlines() == ["Work", "Start"]


def test_broken_settings_are_shown_on_every_page(project):
    project.write(".oak/config.yaml", "commit: [\n")
    with serving(project) as server:
        assert ".oak/config.yaml:" in server.get("/memories").text


def test_long_lists_are_paged_with_their_filters(project):
    notes = {f"oak/memories/{n}.md": f"---\ntags: [{'ab'[n % 2]}]\n---\n# Note {n}\n" for n in range(70)}
    project.commit("Notes", notes)
    with serving(project) as server:
        first, second = (server.get(f"/memories?tag=a&page={page}").text for page in (1, 2))
    assert (first.count('class="tick"'), second.count('class="tick"')) == (30, 5)
    assert 'rel="next" href="?tag=a&amp;page=2"' in first
    assert 'rel="next"' not in second


def test_an_id_with_a_slash_has_its_pages(project):
    kinds = ("memories", "plans", "backlog")
    project.commit("Add", {f"oak/{kind}/a.md": f"---\nid: {kind}/1\n---\n# Pay on time\n" for kind in kinds})
    with serving(project) as server:
        for path in (*(f"/{kind}/{kind}/1" for kind in kinds), "/memories/memories/1/edit"):
            assert "Pay on time" in server.get(path).text


def test_the_index_is_built_and_follows_a_change_unasked(project):
    def index():
        state = project.root / ".oak/index/knowledge/state"
        return state.read_bytes() if state.exists() else b""

    project.commit("Add", {"oak/memories/a.md": "# Pay on time\n"})
    with serving(project):
        until(index)
        first = index()
        project.write("oak/memories/b.md", "# Ship on Mondays\n")
        until(lambda: len(index()) > len(first))


def test_an_open_report_follows_the_journal(project):
    with serving(project) as server:
        assert "no sessions to report on" in server.get("/reports/prompt-analysis").text
        Agent(project, "s-1").asked("Why is the refund off by a cent?")
        assert "1 session by Ada Example" in server.get("/reports/prompt-analysis").text


def test_a_due_schedule_runs_while_the_page_is_served(project):
    project.run("schedule", "add", "knowledge-health", "@daily")
    tasks.update(project.store.repo, "schedules", "knowledge-health", next_run=1)
    with serving(project) as server:
        until(lambda: "1 write not committed yet" in server.get("/reports").text)
    assert project.git("status", "--porcelain") == ""


def test_the_browser_is_handed_a_link_that_works_once(project, tmp_path, monkeypatch):
    handed = tmp_path / "link"
    monkeypatch.setenv("BROWSER", f"""sh -c 'echo "$0" > {handed}.new && mv {handed}.new {handed}' %s""")
    with serving(project, "--open") as server:
        until(handed.exists)
        path = handed.read_text().strip().removeprefix(server.origin)
        assert [server.ask(path).status for _ in range(2)] == [303, 401]


def test_a_port_in_use_is_a_clear_error(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = project.run("ui", "--no-open", "--port", taken.getsockname()[1], code=1)
    assert "`--port 0` takes any free one" in ran.err


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("<script>x()</script>", "<p>&lt;script&gt;x()&lt;/script&gt;</p>"),
        ("[a](javascript:x())", "<p>[a](javascript:x())</p>"),
        ("[a](//shop.example/x)", '<a title="//shop.example/x">a</a>'),
        ("![<b>](https://shop.example/a.png)", 'title="https://shop.example/a.png">Image: &lt;b&gt;</span>'),
        ("[a](https://shop.example)", '<a href="https://shop.example" rel="noreferrer" target="_blank">'),
        ("[a](../2026-12/b%20c.md#why)", '<a href="/memories/oak/memories/2026-12/b%20c.md">'),
        ("### Why\n#### Because", "<h2>Why</h2>\n<h3>Because</h3>"),
        ("- [x] done", "<li>☑ done</li>"),
        ("| n |\n|--:|\n| 1 |", '<td class="right">1</td>'),
        ('```mermaid\npie\n title T\n "<i>" : 1200\n```', "<span>&lt;i&gt;</span>"),
        (
            '```mermaid\nxychart-beta\ntitle "T"\nx-axis ["a", "b"]\ny-axis\nbar [4, 1.0]\n```',
            'width="25.0%"',
        ),
        ("```mermaid\nflowchart LR\n```", '<code class="language-mermaid">flowchart LR'),
    ],
)
def test_markdown_is_rendered_with_nothing_live(text, html):
    assert html in markdown(text, "oak/memories/2027-01/a.md")


def test_an_imported_decision_shows_its_source_and_its_own_date_in_any_time_zone(project, monkeypatch):
    monkeypatch.setenv("TZ", "PST8")
    project.write("adr/0001-mysql.md", "# Use MySQL\n\nDate: 2017-07-14\n\nStatus: Rejected\n")
    id = project.json("import", "adr")["added"][0]["id"]
    with serving(project) as server:
        page = server.get(f"/memories/{id}").text
    assert ">14 Jul 2017<" in page and "<dd>adr/0001-mysql.md</dd>" in page and "<b>Imported<" in page


def test_found_words_are_marked_in_escaped_text():
    assert marked("<b>Retries & `a<b`", "retry") == "&lt;b&gt;<mark>Retries</mark> &amp; <code>a&lt;b</code>"


def test_a_record_shows_no_private_file_and_survives_a_cycle(project):
    header = "---\nid: {}\nsupersedes: [{}]\nfiles: [notes.txt, .env, .git/config, app.py]\n---\n# Note\n"
    records = {"oak/memories/a.md": header.format("a", "b"), "oak/memories/b.md": header.format("b", "a")}
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    code = {"notes.txt": "mine\n", ".env": "A=1\n", "app.py": f'KEY = "{secret}"\n', ".gitignore": "*.txt\n"}
    project.commit("Notes", records | code)

    found = record_details(project.store, "a")

    assert [each.lines for each in found.code] == [{}, {}, {}, {1: 'KEY = "[REDACTED]"'}]
    assert [each.id for each in found.chain] == ["b", "a"]


@pytest.mark.parametrize(
    ("text", "title", "shown"),
    [
        ("`f(**a)` and `2**8`, not `[0](x)`", "", "`f(**a)` and `2**8`, not `[0](x)`"),
        ("Caching is off.", "Cach", "Caching is off."),
        ("Caching is off.", "Caching", "Caching is off."),
        ("Caching is off. Tests **need** [that](a.md).", "Caching is off", "Tests need that."),
        ("Caching is off, in tests", "Caching is off…", "in tests"),
        (".env is ignored", "", ".env is ignored"),
        ("Caching is off", "Caching is off", ""),
    ],
)
def test_a_gist_drops_marks_and_a_repeated_title_and_nothing_else(text, title, shown):
    assert gist(text, title) == shown


def test_a_page_past_the_end_leads_to_the_last(project):
    project.commit("Notes", {f"oak/memories/{n}.md": f"# Note {n}\n" for n in range(31)})
    with serving(project) as server:
        assert server.get("/memories?page=9&status=all").headers["Location"] == "?status=all&page=2"
        for page in ("stale", "inbox", "backlog", "plans", "sessions"):
            assert server.get(f"/{page}?page=2").headers["Location"] == "?"


def test_a_new_priority_leaves_the_status(project):
    id = project.oak.add_item("Split the queue").results[0].id
    project.oak.move_item(id, "in_progress")
    with serving(project) as server:
        assert '<select name="status"><option value="">' in server.get("/backlog").text
        server.post("/backlog/move", id=id, status="", priority="HIGH")
    item = project.oak.show(id)
    assert (item.status, item.extra["priority"]) == ("in_progress", "HIGH")


def test_a_source_is_only_read_and_links_to_its_neighbours(project):
    documents = {"docs/a.md": "# One\n\nSee [two](b.md) and [three](c.md).\n", "docs/b.md": "# Two\n"}
    project.commit("Documents", documents | {".oak/config.yaml": "sources: [docs/**]\n"})
    with serving(project) as server:
        page = server.get("/memories/docs/a.md").text
        assert 'action="/memories/' not in page and "/edit" not in page
        assert 'href="/memories/docs/b.md"' in page and "Two" in server.get("/memories/docs/b.md").text
        assert '<a title="docs/c.md">three</a>' in page


def test_confirming_a_memory_whose_code_is_gone_says_so(project):
    project.commit("Add it", {"old.py": "LIMIT = 1\n"})
    id = project.oak.remember("The limit is low", files=["old.py"]).id
    project.git("rm", "old.py")
    with serving(project) as server:
        server.post("/memories/confirm", id=id)
        assert "old.py is gone, and stays an anchor" in server.get("/stale").text
