"""Searching knowledge, as a person or an agent does."""

import json
from datetime import UTC, datetime

import pytest

NOTES = {
    "tabs": "Two tabs refreshing at once each invalidate the other's token, which logs the user out.",
    "money": "Money is kept as integer cents, since floats caused rounding errors in invoices.",
    "webhook": "The payment webhook can be delivered twice, so the handler must be idempotent.",
    "backups": "Backups run every night to S3 and restoring one takes about four hours.",
    "docker": "The Docker image has to be built for amd64 on Apple laptops or it won't start.",
}


def note(project, id, text, folder="memories", **header):
    lines = "".join(f"{key}: {value}\n" for key, value in {"id": id, **header}.items())
    project.write(f"oak/{folder}/{id}.md", f"---\n{lines}---\n# {text}\n")


def hits(project, *arguments):
    return project.json("search", *arguments)["results"]


def ids(project, *arguments):
    return [hit["id"] for hit in hits(project, *arguments)]


@pytest.fixture
def shop(project):
    for id, text in NOTES.items():
        note(project, id, text)
    return project


@pytest.mark.parametrize(
    ("query", "id"),
    [
        ("people get signed out with several browser windows", "tabs"),
        ("currency amounts and decimal precision", "money"),
        ("container fails on a Mac", "docker"),
    ],
)
def test_a_paraphrase_finds_the_note(shop, query, id):
    found = shop.json("search", query)
    assert (found["strategy"], found["results"][0]["id"]) == ("hybrid", id)


def test_relevance_is_absolute(shop):
    assert hits(shop, "payment webhook delivered twice")[0]["relevance"] == "high"
    assert ids(shop, "add retries to the payment webhook handler", "--relevant") == ["webhook"]
    for foreign in ("how long to roast a chicken", "ok thanks", "what do you think"):
        assert ids(shop, foreign, "--relevant") == []
    assert "Nothing matches well" in shop.run("search", "how long to roast a chicken").err


def test_the_words_of_any_task_make_nothing_relevant(shop):
    note(shop, "build", "To fix the error in the webpack test, clear its cache.")
    assert ids(shop, "fix the token refresh bug in auth.py", "--relevant") == ["tabs"]
    assert ids(shop, "fix the error in the giraffe feeding test", "--relevant") == []


def test_a_paraphrase_is_relevant_in_a_store_of_two(project):
    note(project, "docker", NOTES["docker"])
    note(project, "money", NOTES["money"])
    assert ids(project, "container built on a Mac fails", "--relevant") == ["docker"]
    assert ids(project, "why not floating point for currency", "--relevant") == ["money"]


def test_a_snippet_finds_the_match_after_letters_that_grow_in_lower_case(project):
    note(project, "trip", "Gezi\n\n" + "İZMİR İÇİN " * 80 + "The ferry is late. " + "Other words. " * 30)
    assert "The ferry is late." in hits(project, "ferry")[0]["snippet"]


def test_one_file_may_be_given_as_a_plain_string(project):
    for name in ("cart", "bill"):
        note(project, name, "Totals are cached", files=f"[src/{name}.py]")
    for name in ("cart", "bill"):
        assert project.oak.search("totals are cached", files=f"src/{name}.py").results[0].id == name
    assert project.oak.exclude(add="*.snap").results == ("*.snap",)
    assert project.oak.exclude(remove="*.snap").results == ()


def test_a_snippet_reads_without_markdown_marks(project):
    text = (
        "Queue\n\nUse the queue.\n\n## Rationale\n\n"
        "- It is **durable**, says [the manual](docs/q.md).\n\n---\n"
        "```py\n# send it\nput(**one, **two)\n```\n> Keep `src/**/*.py` small."
    )
    note(project, "queue", text)
    assert hits(project, "queue")[0]["snippet"] == (
        "Use the queue. Rationale: It is durable, says the manual. # send it put(**one, **two) "
        "Keep `src/**/*.py` small."
    )


def test_words_deep_in_a_long_note_are_relevant(shop):
    filler = "Each service is rolled out in turn and watched for a while. " * 20
    note(shop, "deploy", f"Deploying\n\n{filler}Drain the sidekiq queue first. {filler}")
    (hit,) = hits(shop, "sidekiq queue", "--relevant")
    assert hit["id"] == "deploy" and "Drain the sidekiq queue first." in hit["snippet"]
    assert len(hit["snippet"]) < 220


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
@pytest.mark.parametrize("typo", ["idempotnet", "idempotant", "dempotent", "idemppotent", "paymentwebhook"])
def test_a_typo_still_finds_the_note(shop, typo, mode):
    assert ids(shop, typo, "--mode", mode)[0] == "webhook"


def test_a_typo_that_is_a_word_too(shop):
    assert ids(shop, "honey")[0] == ids(shop, "honey", "--mode", "keyword")[0] == "money"


def test_a_quoted_phrase_is_exact(project):
    note(project, "exact", "Seen in the logs\n\nThe proxy says Connection\nreset by peer under load.")
    note(project, "shuffled", "A peer reset by the connection pool")
    note(project, "inflected", "Connections reset by peers")
    assert ids(project, '"connection reset by peer"') == ["exact"]
    assert ids(project, 'pool "reset by"')[0] == "shuffled"
    assert ids(project, '"reset by nobody"') == []
    assert ids(project, '"onnection"') == []
    assert ids(project, 'the proxy says "go away" under load') == []
    assert "quotation marks" in project.run("search", 'the proxy says "go away"').err
    assert ids(project, 'the proxy calls close("now") under load')[0] == "exact"


def test_naming_an_id_a_path_a_symbol_or_an_error_finds_that_record_first(project):
    note(project, "m-7k2qf9xw3d", "Cookies need the secure flag")
    note(project, "path", "Takes a lock", files="[src/auth/refresh.py]")
    note(project, "symbol", "Slow on cold start\n\nBlame `getUserToken`.")
    note(project, "error", "After upgrading\n\nIt printed TypeError: cannot read property 'id' of undefined.")
    note(project, "rival-1", "Auth refresh in src uses py", files="[src/billing/refresh.py]")
    note(project, "rival-2", "Get a token for the user")
    note(project, "rival-3", "An undefined id property is a type error that we cannot read")
    for query, id in {
        "m-7k2qf9xw3d": "m-7k2qf9xw3d",
        "what about m-7k2q, the lock?": "m-7k2qf9xw3d",
        "oak/memories/symbol.md": "symbol",
        "src/auth/refresh.py": "path",
        "getUserToken": "symbol",
        "get_user_token": "symbol",
        "TypeError: cannot read property 'id' of undefined": "error",
    }.items():
        assert ids(project, query)[0] == id, query


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Le café est fermé", "CAFE"),
        ("Le cafe\u0301 est ouvert", "café"),
        ("数据库连接池耗尽导致超时", "连接池"),
        ("我的猫不见了", "猫"),
        ("Call getUser() in src/auth/refresh.py", '"getuser() in src/auth"'),
        ("Ошибка подключения к базе", "подключения"),
        ("डेटाबेस कनेक्शन धीमा है", "कनेक्शन"),
        ("Templates in C++ are slow to compile", "c++"),
        ("parseHTTPResponse drops headers", "http response"),
        ("The ScrollView jumps", "scrollview"),
    ],
)
def test_any_script_and_any_spelling_of_an_identifier(shop, text, query):
    note(shop, "wanted", text)
    assert ids(shop, query, "--mode", "keyword")[0] == ids(shop, query)[0] == "wanted"


def test_punctuation_is_never_syntax(shop):
    for query in (
        "foo:bar",
        "std::vec",
        "--force",
        'a "b',
        '""',
        "f(x) && a[0]",
        "*",
        "\\",
        "🙂",
        "\udcff",
        "_",
    ):
        assert "results" in shop.json("search", "--json", "--", query, "webhook")
    assert ids(shop, "???") == []


def test_a_bad_call_says_what_is_wrong(shop):
    assert "empty" in shop.run("search", "  ", code=2).err
    assert "10,000" in shop.run("search", "a" * 10_001, code=2).err
    assert "rrf" in shop.run("search", "token", "--mode", "magic", code=2).err
    assert "gotcha" in shop.run("search", "token", "-t", "magic", code=2).err
    assert ids(shop, "webhook " + " ".join(f"word{number}" for number in range(1000)))


def test_filters_apply_before_the_cut(project):
    for number in range(150):
        note(project, f"loud-{number}", f"Cache eviction {number}")
    note(project, "quiet", "Many things are slow, the cache among them", type="gotcha", tags="[perf]")
    note(project, "closed", "Cache eviction", status="resolved")
    note(project, "plan", "Cache eviction", folder="plans")
    assert ids(project, "cache eviction", "-t", "gotcha") == ["quiet"]
    assert ids(project, "cache eviction", "--tag", "perf", "--mode", "semantic") == ["quiet"]
    assert ids(project, "cache eviction", "-t", "plans") == ["plan"]
    assert ids(project, "cache eviction", "--status", "resolved") == ["closed"]
    assert "closed" in ids(project, "cache eviction", "--include-resolved")

    everything = ids(project, "cache eviction", "-n", "500")
    assert len(everything) == 152 and "closed" not in everything
    pages = [ids(project, "cache eviction", "-n", "40", "-o", offset) for offset in range(0, 160, 40)]
    assert [id for page in pages for id in page] == everything


@pytest.mark.parametrize(
    ("better", "options"),
    [
        ({"importance": 9}, ()),
        ({"created": datetime.now(UTC).date()}, ()),
        ({"files": "[src/pay]"}, ("--near", "src/pay/hook.py")),
    ],
)
def test_standing_settles_a_close_call_and_lifts_nothing_irrelevant(project, better, options):
    plain = {"created": "2020-01-01", "files": "[src/shop]"}
    for winner, loser in (("one", "two"), ("two", "one")):
        note(project, winner, NOTES["webhook"], **plain | better)
        note(project, loser, NOTES["webhook"], **plain)
        note(project, "other", NOTES["backups"], **plain | better | {"importance": 10})
        assert ids(project, "payment webhook every time", *options)[:2] == [winner, loser]


def test_a_long_plan_is_searched_by_section(project):
    filler = "The team will go through the steps in order and write down what happens. " * 15
    sections = {"Goals": "Ship by spring.", "Rollback": "Restore the snapshot.", "Risks": "Vendor lock-in."}
    text = "".join(f"\n## {name}\n\n{filler}\n\n{line}\n" for name, line in sections.items())
    note(project, "move", f"Move to the new cluster\n{text}", folder="plans")
    (hit,) = hits(project, "restore snapshot")
    assert (hit["id"], hit["section"]) == ("move", "Rollback") and "Restore the snapshot." in hit["snippet"]
    assert "Move to the new cluster › Risks" in project.run("search", "vendor").out


def test_each_mode_explains_its_score(shop):
    for mode, strategy, has, lacks in (
        ("hybrid", "hybrid", {"keywords", "meaning", "nearness"}, set()),
        ("keyword", "keyword", {"keywords"}, {"meaning"}),
        ("semantic", "hybrid", {"meaning"}, {"keywords"}),
        ("rrf", "hybrid", {"keywords", "meaning"}, {"nearness"}),
    ):
        found = shop.json("search", "payment webhook", "--mode", mode, "--explain")
        best = found["results"][0]
        assert (found["strategy"], best["id"]) == (strategy, "webhook")
        assert has <= best["signals"].keys() and not lacks & best["signals"].keys()
        assert sum(best["signals"].values()) == pytest.approx(best["score"], abs=1e-3)
    assert "= keywords 0." in shop.run("search", "payment", "webhook", "--explain").out


def test_what_the_team_knew_at_a_revision(shop):
    before = shop.commit()
    (shop.root / "oak/memories/webhook.md").unlink()
    assert "webhook" not in ids(shop, "payment webhook")
    assert ids(shop, "payment webhook", "--at", before, "-t", "all")[0] == "webhook"


def test_all_ranks_code_and_knowledge_together(shop):
    shop.commit("Code", {"src/zoo.py": 'def feed_giraffe():\n    """Feed the giraffe."""\n    return 1\n'})
    assert hits(shop, "feed the giraffe", "-t", "all")[0]["path"] == "src/zoo.py"
    found = hits(shop, "payment webhook", "-t", "all")
    assert found[0]["id"] == "webhook"
    assert [hit["score"] for hit in found] == sorted((hit["score"] for hit in found), reverse=True)
    assert all(hit["kind"] != "code" for hit in hits(shop, "feed the giraffe"))


def test_a_search_loads_no_heavy_library(shop):
    shop.run("search", "webhook")
    imported = shop.spawn("search", "webhook", env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    names = {line.rpartition("|")[2].strip().partition(".")[0] for line in imported.splitlines()}
    assert "tantivy" in names
    assert not names & {"pygit2", "ruamel", "mcp", "huggingface_hub", "model2vec", "rich", "filelock"}


def test_a_topic_is_relevant_to_every_note_that_has_it_in_its_title(project):
    for number in range(30):
        note(
            project,
            f"on{number}",
            f"Table{number} needs a vacuum after each SQLite import of customers' orders",
        )
        note(project, f"off{number}", f"Queue{number} drains at night")
    found = ids(project, "sqlite", "--relevant", "-n", "60")
    assert sorted(found) == sorted(f"on{number}" for number in range(30))


@pytest.mark.parametrize(
    ("text", "chatter", "question"),
    [
        ("Список заказов загружается медленно", "большое спасибо", "почему заказы медленно загружаются"),
        ("金曜日にマイグレーションを実行しないでください", "続けてください", "マイグレーションの実行"),
    ],
)
def test_in_a_language_that_the_model_only_spells_words_alone_count(project, text, chatter, question):
    note(project, "foreign", text)
    assert (ids(project, chatter, "--relevant"), ids(project, question, "--relevant")) == ([], ["foreign"])


def test_the_callers_own_session_is_left_out_unless_sessions_are_asked_for(project, monkeypatch):
    for session in ("mine", "other"):
        event = {"hook_event_name": "UserPromptSubmit", "prompt": "Why do uploads stall behind the proxy?"}
        project.spawn(
            "hook", "claude-code", stdin=json.dumps(event | {"session_id": session, "cwd": str(project.root)})
        )
    monkeypatch.setenv("OAK_SESSION", "mine")
    assert ids(project, "uploads stall") == ["other"]
    assert sorted(ids(project, "uploads stall", "-t", "sessions")) == ["mine", "other"]
