"""What a memory's text names becomes its anchors."""

import contextlib

import pytest

from oakgit.errors import UsageError
from oakgit.memories import anchoring
from oakgit.memories.anchoring import anchor


@pytest.fixture
def shop(project):
    files = {
        "src/auth.py": "def refresh_token(): pass\ndef main(): pass\nMAX_RETRIES = 3\ndef load_all(): pass\n",
        "src/cart/util.py": "from auth import refresh_token\ndef load_all():\n    refresh_token()\n",
        "src/tax/util.py": "class TaxTable:\n    def close(self): pass\nclass Other:\n"
        "    def close(self): pass\n",
        "src/TokenStore.java": "class TokenStore { TokenStore() {} void evict() {} }\n",
        "vendor/lib.py": "def refresh_token(): pass\n",
        ".gitignore": "local.py\n",
        ".env": "PIN=1234\n",
    }
    project.commit("Add code", files)
    project.write("local.py", "def only_here(): pass\n")
    return project


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("refresh_token races across tabs.", ["src/auth.py#refresh_token"]),
        ("In src/auth.py, `main` exits early", ["src/auth.py#main"]),
        ("See auth.py.", ["src/auth.py"]),
        ("Fails at src/auth.py:3 (and tax/util.py)", ["src/auth.py:3", "src/tax/util.py"]),
        ("MAX_RETRIES is per host", ["src/auth.py#MAX_RETRIES"]),
        ("TaxTable.close() leaks", ["src/tax/util.py#TaxTable.close"]),
        ("TokenStore is not thread-safe", ["src/TokenStore.java#TokenStore"]),
        ("Call TokenStore::evict first", ["src/TokenStore.java#TokenStore.evict"]),
        ("auth.load_all is slow", ["src/auth.py#load_all"]),
        ("load_all in cart/util.py is slow", ["src/cart/util.py#load_all"]),
        ("load_all and close() are slow, as is util.py", []),
        ("Never push to `main`, e.g. from GitHub and/or CI", []),
        ("See https://example.com/src/auth.py#refresh_token", []),
        ("only_here is in local.py, and the PIN in .env", []),
    ],
)
def test_only_what_is_unambiguous_becomes_an_anchor(shop, text, expected):
    files, fingerprints = anchor(shop.store, [], text)
    assert list(files) == list(fingerprints) == expected


def test_in_a_large_repository_a_symbol_is_found_by_its_file(shop, monkeypatch):
    monkeypatch.setattr(anchoring, "LARGEST_SEARCHED", 1)
    files, _ = anchor(shop.store, [], "TokenStore.evict races with refresh_token")
    assert files == ("src/TokenStore.java#TokenStore.evict",)


def test_given_anchors_are_spelled_from_the_top(shop):
    with contextlib.chdir(shop.root / "src/cart"):
        files, _ = anchor(
            shop.store, ["util.py", "../auth.py#main", f"{shop.root}/README.md", "src/tax/"], ""
        )
    assert files == ("src/cart/util.py", "src/auth.py#main", "README.md", "src/tax")
    with pytest.raises(UsageError, match="outside the repository"):
        anchor(shop.store, ["../other/auth.py"], "")


def test_a_slip_in_an_anchor_is_pointed_out_and_a_secret_file_has_no_fingerprint(shop):
    ran = shop.run("remember", "Tabs race", "--file", "src/auth.py#refresh", "--file", ".env", "--json")
    assert "src/auth.py defines no refresh" in ran.err
    record = shop.json("show", ran.json["id"])
    assert (record["files"], record["fingerprints"]) == (["src/auth.py#refresh", ".env"], {})


def test_a_comma_divides_anchors_unless_it_is_in_a_files_name(project):
    project.commit("Code", dict.fromkeys(("src/a,b.py", "c.py", "d.py"), "x = 1\n"))
    id = project.json("remember", "Odd names", "--file", "src/a,b.py", "--file", "c.py,d.py")["id"]
    files = ("src/a,b.py", "c.py", "d.py")
    assert project.oak.show(id).files == files
    assert [each["id"] for each in project.json("memories", "--file", "src/a,b.py")["results"]] == [id]
    project.git("rm", "--quiet", "src/a,b.py")
    assert not project.oak.edit(id, files="\n".join(files)).changed


def test_a_tag_written_with_a_comma_survives_a_form(project):
    project.commit("Note", {"oak/memories/a.md": '---\nid: m-1\ntags: ["x, y", z]\n---\n# Note\n'})
    assert not project.oak.edit("m-1", tags="x, y, z").changed


def test_a_path_in_the_text_is_looked_for_in_the_current_folder_first(project):
    project.commit("Packages", {"package.json": "{}", "api/package.json": "{}", "build.sh": "make"})
    saved = project.json("-C", str(project.root / "api"), "remember", "build.sh reads package.json")
    assert project.oak.show(saved["id"]).files == ("build.sh", "api/package.json")
