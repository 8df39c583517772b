"""Decision records, in the many ways that teams write them."""

import pytest

from oakgit.mcp.oak import oak_fetch, oak_search

NEW = "# 7. Use Postgres\n\nDate: 2021-03-04\n\n## Status\n\nAccepted\n\n## Decision\n\nWe use Postgres.\n"

# By file: its text, and the status and word that it should get. Each superseded one points at 7.
STYLES = {
    "section": ("# A\n\n## Status\n\nAccepted\n", "active", "Accepted"),
    "underlined": ("A\n===\n\nStatus\n------\nRejected\n", "resolved", "Rejected"),
    "header": ("---\nStatus: deprecated\n---\n# A\n", "resolved", "deprecated"),
    "braces": ("---\nstatus: { accepted }\ninformed: {a: b: c}\n---\n# A\n", "active", "accepted"),
    "bullet": ("# A\n\n* Status: superseded by [x](0007-use-postgres.md)\n", "superseded", "superseded"),
    "bold": ("# A\n\n**Status** Rejected <!-- Accepted -->\n", "resolved", "Rejected"),
    "bold-alone": ("# A\n\n**Status:**\n\nWithdrawn\n", "resolved", "Withdrawn"),
    "one-line": ("# A\n\n**Date:** 2020-01-02 | **Status:** Rejected\n", "resolved", "Rejected"),
    "table": ("# A\n\n| | |\n|-|-|\n| Status | Draft |\n| Superseded by | N/A |\n", "active", "Draft"),
    "columns": ("# A\n\n| Date | Status |\n|-|-|\n| 2020-01-02 | Rejected |\n", "resolved", "Rejected"),
    "status-first": ("# A\n\n| Status | Date |\n|-|-|\n| Rejected | 2020-01-02 |\n", "resolved", "Rejected"),
    "html": ("# A\n\n<table>\n<tr><td>Status</td><td>Rejected</td></tr>\n</table>\n", "resolved", "Rejected"),
    "badge": ("# A\n\n![s](https://example.com/badge/status-rejected-red)\n", "resolved", "rejected"),
    "in-heading": ("# A\n\n## Status: Deprecated\n", "resolved", "Deprecated"),
    "emoji": ("# A\n\n## 1. :scroll: Status\n\n⌛️ **Superseded** by ADR-007\n", "superseded", "Superseded"),
    "struck": ("# A\n\n## Status\n\n~~Rejected~~ Accepted\n", "active", "Accepted"),
    "boxes": ("# A\n\n## Status\n\n- [ ] Rejected\n- [x] Accepted\n- [ ] Superseded\n", "active", "Accepted"),
    "history": ("# A\n\n## Status\n\nAccepted\n\n2021-03-04: Superceded by 7\n", "superseded", "Superceded"),
    "partly": ("# A\n\n## Status\n\nPartly superseded by ADR 7\n", "active", "Partly superseded by ADR 7"),
    "in-part": ("# A\n\n## Status\n\nAccepted; superseded in part by ADR 7\n", "active", "Accepted"),
    "about": ("# A\n\n## Status\n\nAccepted. The old API is deprecated.\n", "active", "Accepted"),
    "favour": ("# A\n\nStatus: Deprecated in favour of [[0007-use-postgres]]\n", "superseded", "Deprecated"),
    "banner": ("# A\n\n> **Note:** Superseded by ADR-7.\n\nStatus: Accepted\n", "superseded", "Superseded"),
    "field": ("---\nstatus: Replaced\nsuperseded_by: ['0007']\n---\n# A\n", "superseded", "Replaced"),
    "both": (
        "---\nstatus: accepted\n---\n# A\n## Status\nReplaced by 7",
        "superseded",
        "Replaced (accepted)",
    ),
    "renamed": ("# A\n\nStatus: Superseded by [it](0007-postgres-db.md)\n", "superseded", "Superseded"),
    "legend": ("# A\n\n## Status\n\nDraft\n\n[//]: # (Draft, Withdrawn, Replaced)\n", "active", "Draft"),
    "advice": ('# A\n## Status\nUse "draft", "accepted", or "deprecated".\n\nDraft', "active", "Draft"),
    "valid": ("# A\n## Status\nDraft\n> Valid statuses: Draft, Rejected, Superseded", "active", "Draft"),
    "by-7": ("# A\n\n> Revisited in ADR-7, which supersedes this decision.\n", "superseded", "superseded"),
    "footnote": ("# A\n\nStatus: Replaced [^10]\n\n## B\n\n[^10]: By ADR 7", "superseded", "Replaced"),
    "chinese": ("# A\n\n## 状态\n\n已废止（2026-07-20）。\n", "resolved", "已废止"),
    "unfilled": ("# A\n\n* Status: [proposed | rejected | accepted | deprecated]\n", "active", "unknown"),
    "hard-space": ("#\xa0A\n\n##\xa0Status\n\nRejected\n", "resolved", "Rejected"),
    "change-log": ("# A\n\n## Change Log\n\n- [approved](https://example.com/1)\n", "active", "approved"),
    "in-code": ("# A\n\n```yaml\nstatus: rejected\n```\n", "active", None),
    "none": ("# A\n\n## Context\n\nRejected alternatives follow.\n", "active", None),
}


def test_a_status_is_read_however_it_is_decorated(project):
    for number, (name, (text, _, _)) in enumerate(STYLES.items(), 10):
        project.write(f"docs/adr/00{number}-{name}.md", text)
    project.write("docs/adr/0007-use-postgres.md", NEW)
    added = project.json("import", "docs/adr")["added"]
    shown = {one["source"][14:-3]: project.store.catalog().get(one["id"]) for one in added}
    successor = shown.pop("use-postgres")
    found = {name: (record.status, record.extra.get("source_status")) for name, record in shown.items()}
    assert found == {name: (status, word) for name, (_, status, word) in STYLES.items()}
    ended = [record for record in shown.values() if record.status == "superseded"]
    assert {record.superseded_by for record in ended} == {successor.id}
    assert set(successor.supersedes) == {record.id for record in ended}
    assert shown["underlined"].resolved.reason == "Rejected"
    assert (successor.title, successor.type) == ("7. Use Postgres", "decision")
    assert successor.created == "2021-03-04T00:00:00Z"


def test_templates_and_indexes_are_skipped_but_not_a_decision_about_templates(project):
    for name in ("README", "index", "template", "0000-adr-template", "ADR-XXX", "0003-use-a-template-engine"):
        project.write(f"records/{name}.md", NEW)
    project.write("records/log.md", "".join(f"* [{n}](000{n}-a.md)\n" for n in range(4)))
    project.write("records/0004-other.md", NEW.replace("Postgres", "Redis"))
    result = project.json("import", "records")
    assert [one["source"] for one in result["added"]] == [
        "records/0003-use-a-template-engine.md",
        "records/0004-other.md",
    ]
    assert sorted(one["reason"] for one in result["skipped"]) == ["a template"] * 3 + ["an index page"] * 3


@pytest.mark.parametrize("name", ["API-001-state.md", "use-postgres.md", "2021-03-04-postgres/README.md"])
def test_decisions_are_recognised_in_a_folder_of_any_name(project, name):
    project.write(f"log/{name}", NEW.replace("Accepted", "Rejected"))
    assert project.json("import", "log")["added"][0]["status"] == "resolved"


def test_a_verdict_alone_marks_a_decision(project):
    project.write(
        "design/web/rollout.md", "---\nstatus: accepted\n---\n# Rollout\n\n## Background\n\nSlowly.\n"
    )
    project.write("design/template.md", NEW)
    result = project.json("import", "design")
    assert (result["sources"], len(result["added"])) == ({"adr": 2}, 1)


@pytest.mark.parametrize(
    "old, new",
    [
        ("2020-01-02_001-mysql.md", "2021-03-04_007-postgres.md"),
        ("001-mysql/index.md", "007-postgres/index.md"),
        ("deprecated/ADR001-mysql.md", "ADR007-postgres.md"),
    ],
)
def test_a_successor_is_found_by_number_however_the_files_are_laid_out(project, tmp_path_factory, old, new):
    folder = tmp_path_factory.mktemp("adr")
    for name, text in {old: "# Use MySQL\n\nStatus: Superseded by [ADR 7](/adr/7)\n", new: NEW}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    ids = {one["status"]: one["id"] for one in project.json("import", str(folder))["added"]}
    assert project.json("show", ids["superseded"])["superseded_by"] == ids["active"]


def test_of_two_records_with_one_number_the_successor_is_the_one_on_the_subject(project):
    project.write("adr/0001-a.md", "# Shard Postgres\n\nStatus: Superseded by ADR 7\n")
    project.write("adr/0007-b.md", NEW.replace("Postgres", "Sass"))
    project.write("adr/0007-c.md", NEW)
    old, _, new = project.json("import", "adr")["added"]
    assert project.json("show", old["id"])["superseded_by"] == new["id"]


def test_a_missing_successor_stays_as_text(project):
    old = "# 1. Use MySQL\n\n## Status\n\nSuperseded by [ADR 7](0007-use-oracle.md)\n"
    project.commit("Decide", {"doc/adr/0001-mysql.md": old, "doc/adr/0007-use-postgres.md": NEW})
    record = project.json("show", project.json("import", "doc/adr")["added"][0]["id"])
    assert (record["status"], record["superseded_by"]) == ("superseded", None)
    assert "[ADR 7](0007-use-oracle.md)" in record["body"]


def test_the_newer_record_can_name_what_it_supersedes_and_circles_are_broken(project):
    project.write("adr/0001-a.md", "# A\n\nStatus: Superseded\n")
    project.write("adr/0002-b.md", "# B\n\n## Status\n\nAccepted\n\nSupersedes [A](0001-a.md)\n")
    project.write("adr/0003-c.md", "# C\n\nStatus: superseded by ADR 4\n")
    project.write("adr/0004-d.md", "# D\n\nStatus: superseded by ADR 3\n")
    a, b, c, d = (project.json("show", one["id"]) for one in project.json("import", "adr")["added"])
    assert a["superseded_by"] == b["id"]
    assert [c["superseded_by"], d["superseded_by"]].count(None) == 1


def test_git_gives_the_date_and_author_that_a_record_lacks(project):
    project.write("adr/0001-a.md", "# A\n\n![diagram](pictures/a.png)\n")
    project.write("adr/pictures/a.png", b"png")
    project.git("add", ".")
    project.git(
        "commit", "-m", "Decide", "--date=2019-05-06T07:08:09Z", "--author=Lin Example <l@example.com>"
    )
    record = project.json("show", project.json("import", "adr")["added"][0]["id"])
    assert (record["created"], record["author"]) == ("2019-05-06T07:08:09Z", "Lin Example")
    assert record["body"] == "![diagram](../../../adr/pictures/a.png)"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n\n" + text.replace("status:", "STATUS:").replace("2021-03-04", "4 March 2021"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("[no, 1e3]", "no, 1e3").replace('"', ""),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(project, saved):
    clean = '---\ntitle: "Auth: tokens"\nstatus: rejected\ndate: 2021-03-04\ntags: [no, 1e3]\n---\n'
    clean += "A\n\n---\n\nB\n"
    project.write("adr/0001 cafe\u0301.md", saved(clean))
    record = project.json("show", project.json("import", "adr")["added"][0]["id"])
    assert (record["title"], record["status"], record["tags"]) == ("Auth: tokens", "resolved", ["no", "1e3"])
    assert (record["created"], record["body"]) == ("2021-03-04T00:00:00Z", "A\n\n---\n\nB")
    assert "imported_from: " in (text := project.read(record["path"])) and "0001 caf\u00e9.md" in text


def test_an_ambiguous_date_is_reported_and_not_guessed(project):
    project.write("adr/0001-a.md", "# A\n\nDate: 01/02/2024\n")
    result = project.json("import", "adr")
    assert result["warnings"][0]["path"] == "adr/0001-a.md:3"
    assert "day or month" in result["warnings"][0]["reason"]
    assert "/undated/" in result["added"][0]["path"]


@pytest.mark.parametrize(
    "page",
    [
        "# Kolejki\n\nData: 4 marca 2021\n\n## Stan\n\nOdrzucona\n\n## Kontekst\n\nTekst.",
        "# Colas\n\n* Situación: Rechazada\n* Fecha: 4 de marzo de 2021\n\n## Contexto\n\nTexto.",
        "# Warteschlangen\n\n## Entschieden am\n\n4. März 2021\n\n## Zustand\n\nAbgelehnt\n",
        "# Files\n\n## État\n\nRefusée\n\n## Date\n\n4 mars 2021\n\n## Contexte\n\nTexte.",
        "# キュー\n\n作成日：2021年3月4日\n\n## 状況\n\n却下\n",
    ],
)
def test_a_status_and_a_date_are_read_under_headings_in_any_language(project, page):
    project.write("adr/0001-queues.md", page)
    result = project.json("import", "adr")
    record = project.store.catalog().get(result["added"][0]["id"])
    assert (record.status, record.created[:10], result["warnings"]) == ("resolved", "2021-03-04", [])


def test_a_status_or_date_that_is_not_understood_is_reported(project):
    project.write("adr/0001-a.md", "# Sorok\n\n## Állapot\n\nElutasítva\n")
    project.write("adr/0002-b.md", "# Sorok\n\n## Status\n\nElutasítva\n")
    project.write("adr/0003-c.md", "# Jonot\n\nPäivä: maaliskuu 2021\n\nStatus: accepted\n")
    warned = [each["path"] for each in project.json("import", "adr")["warnings"]]
    assert warned == ["adr/0001-a.md", "adr/0002-b.md:5", "adr/0003-c.md:3"]


@pytest.mark.parametrize(
    ("heading", "word", "label"),
    [("Stato", "Rifiutata", "rejected option"), ("Status", "Vorgeschlagen", "not yet decided")],
)
def test_agents_are_told_in_any_language_that_a_decision_was_not_adopted(project, heading, word, label):
    text = f"# Kafka queue\n\n## {heading}\n\n{word}\n\n## Testo\n\nKafka carries the invoice queue.\n"
    project.write("docs/adr/0001-kafka.md", text)
    project.run("import", "docs/adr")

    assert label in project.run("context", "Move the invoice queue to Kafka").out


@pytest.mark.parametrize(
    "words",
    [
        "nicht angenommen",
        "не принято",
        "未承認",
        "採用しない",
        "승인 안 됨",
        "teilweise ersetzt",
        "❌",
        "Elutasítva",
    ],
)
def test_a_status_that_is_not_understood_is_reported_and_told_as_it_was_written(project, words):
    project.write("adr/0001-a.md", f"# Kafka queue\n\nStatus: {words}\n\nKafka carries the invoice queue.\n")
    (warning,) = project.json("import", "adr")["warnings"]
    assert warning["path"] == "adr/0001-a.md:3" and words in warning["reason"]

    doubt = f'perhaps not adopted, its status is "{words}"'
    assert doubt in project.run("context", "Move the invoice queue to Kafka").out
    assert doubt in project.run("export", "--format", "digest").out
    assert "Keep to" not in project.run("learnings", "context", "Kafka invoice queue").out


@pytest.mark.parametrize(
    ("word", "label"), [("Proposed", "not yet decided"), ("nicht angenommen", "perhaps not adopted")]
)
def test_every_view_of_a_decision_says_that_it_may_not_be_in_force(project, word, label):
    text = f"# Kafka queue\n\nStatus: {word}\n\nKafka carries the invoice queue in `src/queue.py`.\n"
    project.commit("Add", {"adr/0001-a.md": text, "src/queue.py": "TOPIC = 'invoices'\n"})
    project.run("import", "adr")
    (hit,) = project.oak.search("Kafka invoice queue").results

    assert label in hit.caveat
    for command in (("search", "Kafka invoice queue"), ("why", "src/queue.py"), ("show", hit.id)):
        assert label in project.run(*command).out
    for reply in (oak_search(project.store, "Kafka invoice queue"), oak_fetch(project.store, [hit.id])):
        assert label in reply.lines[0]


def test_a_status_that_was_not_found_is_told_as_unknown(project):
    project.write(
        "adr/0001-a.md", "# Kafka queue\n\n## Állapot\n\nElutasítva\n\n## Leírás\n\nInvoice queue.\n"
    )
    project.run("import", "adr")
    assert 'its status is "unknown"' in project.run("context", "Move the invoice queue to Kafka").out


@pytest.mark.parametrize(("word", "status"), [("Abgelehnt", "resolved"), ("Resolved", "active")])
def test_a_source_is_closed_if_it_was_rejected_in_any_language(project, word, status):
    text = f"# Kafka queue\n\nStatus: {word}\n\nKafka carries the invoice queue.\n"
    project.commit("Decide", {"adr/0001-a.md": text, ".oak/config.yaml": "sources: [adr]\n"})
    assert project.json("show", "adr/0001-a.md")["status"] == status


@pytest.mark.parametrize(
    ("words", "is_open"),
    [
        ("Proposed → Accepted", False),
        ("Proposal accepted", False),
        ("Draft, accepted 2021-03-04", False),
        ("Proposed, to be accepted", True),
        ("Proposed, open for comments", True),
    ],
)
@pytest.mark.parametrize("top", ["# Kafka queue\n\nStatus: {}", "---\nstatus: {}\n---\n# Kafka queue"])
def test_a_proposal_that_was_then_accepted_is_a_decision(project, top, words, is_open):
    project.write("adr/0001-a.md", f"{top.format(words)}\n\nKafka carries the invoice queue.\n")
    project.run("import", "adr")
    assert ("not yet decided" in project.run("context", "Move the invoice queue to Kafka").out) == is_open
