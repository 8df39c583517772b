"""Someone new to a repository asks how its parts, people and rules hang together."""

import contextlib
from datetime import datetime, timedelta

import pytest

from oakgit.code.imports import Modules, library
from oakgit.learnings.entities import entities


@pytest.fixture
def shop(project):
    code = {
        "src/shop/auth/tokens.py": "import json\nimport jwt\n",
        "src/shop/billing/charge.py": "from shop.auth.tokens import check\nimport stripe\n",
        "src/shop/web/views.py": "from ..billing.charge import charge\n",
        "tests/test_tokens.py": "import shop.auth.tokens\n",
    }
    project.commit("Add", code)
    project.oak.remember("Always keep money in cents", files="src/shop/billing/**")
    project.oak.remember("Never log request bodies", files="**/*.py")
    project.oak.remember("Never inline styles", files="src/shop/**/*.css")
    project.oak.remember("The reporting service depends on auth")
    project.git("config", "user.name", "Lin Example")
    project.run("remember", "Sign tokens with ES256", "-t", "decision", "--tag", "auth")
    return project


def names(shop, query=None, **options):
    return [entity.name for entity in entities(shop.store, query=query, **options).results]


def test_what_depends_on_a_system_comes_from_imports_and_from_what_memories_say(shop):
    direct = ["reporting", "src/shop/billing", "src/shop/billing/charge.py"]
    assert names(shop, "What depends on auth?") == direct
    assert names(shop, "what depends on auth", depth=2) == [*direct, "src/shop/web", "src/shop/web/views.py"]
    assert names(shop, "What systems depend on auth?") == direct[:2]
    assert names(shop, "what does auth depend on?") == ["jwt"]
    assert "depends on system src/shop/auth" in shop.run("entities", "what depends on auth?").out

    shop.write("src/shop/billing/charge.py", "import stripe\n")
    assert [each["name"] for each in shop.json("entities", "who uses auth")["results"]] == ["reporting"]


def test_a_module_that_is_imported_from_its_package_is_a_dependency(shop):
    shop.write("src/shop/__init__.py", "")
    shop.write("src/shop/mail/send.py", "from shop import auth, VERSION\nimport authority\n")
    assert "src/shop/mail" in names(shop, "what depends on auth?")
    assert names(shop, "what depends on author?") == []


def test_the_conventions_that_apply_to_a_place(shop):
    both = {"Always keep money in cents", "Never log request bodies"}
    assert set(names(shop, "src/shop/billing/charge.py", entity_type="conventions")) == both
    assert set(names(shop, "conventions for src/shop/billing/refund.py")) == both
    assert names(shop, "Which conventions apply to src/shop/web/views.py?") == ["Never log request bodies"]
    with contextlib.chdir(shop.root / "src/shop/billing"):
        assert set(names(shop, "which conventions apply here?")) == both


def test_people_decisions_and_depth(shop):
    assert names(shop, "who knows about auth?") == ["Ada Example", "Lin Example"]
    assert names(shop, "auth", entity_type="decision") == ["Sign tokens with ES256"]
    assert set(names(shop, entity_type="person")) == {"Ada Example", "Lin Example"}
    assert names(shop, "sourdough") == []
    reached = [
        {each.name for each in entities(shop.store, query="stripe", depth=d).related} for d in (0, 1, 2)
    ]
    assert reached[:2] == [set(), {"src/shop/billing", "src/shop/billing/charge.py"}]
    assert "src/shop/auth" in reached[2]
    assert "person" in shop.run("entities", "-t", "wizard", code=2).err


def test_a_nul_in_a_header_and_a_huge_limit_break_nothing(project):
    project.write(
        "oak/memories/a.md", '---\ntags: ["a\\0b"]\nfiles: ["c\\0d"]\nauthor: "e\\0f"\n---\n# Odd\n'
    )
    found = project.json("entities", "-n", 10**23)["results"]
    assert {"a\ufffdb", "c\ufffdd", "e\ufffdf"} <= {entity["name"] for entity in found}


def test_a_title_stays_text_in_mermaid(shop):
    shop.oak.remember('Quote "] --> x["<b>names</b> %%{init}%%', tags="auth")
    chart = shop.run("entities", "auth", "--mermaid").out
    assert chart.startswith("flowchart LR\n") and "-->|depends on|" in chart
    assert "Quote #34;#93; --#62; x" in chart and "<" not in chart and "%" not in chart


@pytest.mark.parametrize(
    ("importer", "name", "inside", "outside"),
    [
        ("web/app.ts", "./mail/index.js", "web/mail/index.ts", None),
        ("web/app.ts", "@/mail", "web/mail/index.ts", None),
        ("web/app.ts", "@scope/kit/button", None, "@scope/kit"),
        ("web/app.ts", "node:fs", None, None),
        ("cmd/main.go", "example.com/shop/internal/auth", "internal/auth", None),
        ("cmd/main.go", "net/http", None, None),
        ("cmd/main.go", "example.org/them/auth", None, "example.org/them/auth"),
        ("src/main.rs", "crate::store::Table", "src/store.rs", None),
        ("src/cli/run.rs", "super::super::store", "src/store.rs", None),
        ("src/main.rs", "shop_tax::rates::Rate", "crates/shop-tax/src/lib.rs", None),
        ("src/main.rs", "serde::de", None, "serde"),
        ("java/org/shop/App.java", "org.shop.tax.Rates", "java/org/shop/tax/Rates.java", None),
        ("tools/run.py", "json", None, None),
        ("tools/run.py", "pkg.io.yaml.load", "pkg/io/yaml.py", None),
        ("pkg/io/csv.py", ".yaml", "pkg/io/yaml.py", None),
        ("tools/run.py", "yaml", None, "yaml"),
    ],
)
def test_an_import_is_traced_to_a_file_or_a_library(importer, name, inside, outside):
    files = "web/mail/index.ts internal/auth/jwt.go src/store.rs java/org/shop/tax/Rates.java pkg/io/yaml.py"
    found = Modules([importer, "crates/shop-tax/src/lib.rs", *files.split()]).resolve(importer, name)
    assert (found, None if found else library(importer, name)) == (inside, outside)


def test_who_knows_a_file_goes_by_its_commits(project):
    for number, author in enumerate(["Lin Example", "Kim Example", "Kim Example"]):
        project.git("config", "user.name", author)
        project.commit("Edit", {"docs/Runbook.md": f"Step {number}\n"})
    assert names(project, "Who knows about docs/Runbook.md?") == ["Kim Example", "Lin Example"]
    assert "knows file docs/Runbook.md (2)" in project.run("entities", "who knows about docs/Runbook.md").out


def test_a_file_leads_to_all_of_its_memories(project):
    project.commit("Add", {"src/cart.py": "import stripe\n"})
    for number in range(16):
        anchor = "src/**/*.py" if number % 4 == 0 else "src/cart.py"
        project.write(f"oak/memories/{number}.md", f"---\nid: m-{number}\nfiles: ['{anchor}']\n---\n# Note\n")
    graph = project.oak.entities(query="src/cart.py", limit=5)
    linked = {each.source for each in graph.relations if each.target == "file:src/cart.py"}
    assert linked >= {f"m-{number}" for number in range(16)}


def test_a_name_keeps_the_words_that_questions_are_made_of(project):
    code = {"service/api.py": "", "web/app.py": "import service.api\n", "docs/How to deploy.md": "Push.\n"}
    project.commit("Add", code)
    project.oak.remember("Always tag first", files=["docs/How to deploy.md"])
    assert names(project, "docs/How to deploy.md") == ["docs/How to deploy.md"]
    assert names(project, "conventions for How to deploy.md") == ["Always tag first"]
    assert names(project, "service") == ["service"]
    assert names(project, "what depends on service?") == ["web", "web/app.py"]


def test_the_graph_follows_the_code(project):
    project.commit("Add code", {"auth/jwt.py": "def sign(): ...\n", "billing/pay.py": "x = 1\n"})
    project.json("remember", "Signing is slow", "--file", "auth/jwt.py#sign")
    assert names(project, "what depends on auth?") == []
    project.write("billing/pay.py", "import auth.jwt\n")
    assert names(project, "what depends on auth?") == ["billing", "billing/pay.py"]
    project.commit("Add a key", {"auth/jwt.py": "def sign(key): ...\n"})
    assert [each.confidence for each in entities(project.store, query="signing").results] == [0.4]


def test_a_kept_learning_ages(project, monkeypatch):
    class NextYear(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(days=365)

    def confidence():
        return project.json("entities", "signing")["results"][0]["confidence"]

    project.json("remember", "Signing is slow")
    assert confidence() == 0.5
    for module in ("learnings.table", "learnings.learning"):
        monkeypatch.setattr(f"oakgit.{module}.datetime", NextYear)
    assert confidence() == 0.36
