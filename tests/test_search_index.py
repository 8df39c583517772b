"""The search index and its model: staying equal to the files, and recovering from damage."""

import random
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

from oakgit import files
from oakgit.index.engine import Corpus, Document, IndexBusy, open_index
from oakgit.index.model import check_model, load_model
from oakgit.search.ranking import rank

WORDS = "token cache lock queue retry user getUser index slow crash the of login deploy src/app.py".split()  # noqa: SIM905


def source(texts, read=None):
    """Each text is a title and a body. `read` collects the numbers that get indexed."""

    def documents(numbers):
        (read if read is not None else []).extend(numbers)
        return [Document(number, *texts[number]) for number in numbers]

    keys = {number: random.Random(f"{number}{text}").getrandbits(63) for number, text in texts.items()}
    return Corpus(str(sum(keys.values())), lambda: keys, documents)


def found(project, query):
    return [hit["title"] for hit in project.spawn("search", query, "--json").json["results"]]


def index_files(project):
    return [path for path in Path(project.store.cache, "knowledge").rglob("*") if path.is_file()]


@pytest.mark.parametrize("seed", range(3))
def test_an_updated_index_answers_nearly_as_a_rebuilt_one(project, seed):
    dice = random.Random(seed)

    def words(most):
        return " ".join(dice.choices(WORDS, range(len(WORDS), 0, -1), k=dice.randint(1, most)))

    # Short texts from few words make many ties.
    texts = {number: (words(2), words(dice.choice([2, 80]))) for number in range(600)}
    for step in range(5):
        for number in dice.sample(sorted(texts), 50):
            del texts[number]
        texts |= {dice.randrange(700): (words(2), words(6)) for _ in range(40)}
        updated = open_index(project.store, "updated", source(texts))
        rebuilt = open_index(project.store, f"rebuilt-{step}", source(texts))
        for mode in ("hybrid", "keyword", "semantic", "rrf") * 2:
            query = dice.choice([words(4), f'"{words(2)}"', "tokne"])
            options = {"allowed": dice.choice([None, range(0, 700, 3)]), "limit": 60, "mode": mode}
            ours, theirs = rank(updated, query, **options), rank(rebuilt, query, **options)
            assert {match.number for match in ours} <= texts.keys() and len(ours) == len(theirs)
            # BM25's mean length counts deleted passages until Tantivy merges them away.
            best = [[match.score for match in found[:5]] for found in (ours, theirs)]
            assert best[0] == pytest.approx(best[1], abs=0.05)
    assert len(updated.passages.rows) > len(rebuilt.passages.rows)


def test_only_what_changed_is_indexed_and_an_open_index_keeps_its_answers(project):
    texts, read = {1: ("Token", "expires"), 2: ("Cache", "is cold"), 3: ("Queue", "is full")}, []
    before = open_index(project.store, "notes", source(texts))
    after = open_index(project.store, "notes", source({1: texts[1], 2: ("Cache", "is warm")}, read))
    assert read == [2]
    assert [match.number for match in rank(before, "queue", mode="keyword")] == [3]
    assert rank(after, "queue", mode="keyword") == []


def test_a_transition_indexes_nothing(project):
    id = project.json("remember", "The cache is cold after a deploy")["id"]
    project.run("search", "cache")
    written = {
        path: path.stat().st_mtime_ns for path in index_files(project) if path.name in ("text", "meta.json")
    }
    project.run("resolve", id)
    assert project.json("search", "cache")["results"] == []
    assert len(written) == 2 and written == {path: path.stat().st_mtime_ns for path in written}


@pytest.mark.parametrize("damage", ["delete", "truncate", "overwrite"])
def test_any_damaged_file_is_rebuilt_unasked(project, damage):
    project.write("oak/memories/cold.md", "# The cache is cold after a deploy\n")
    expected = project.json("search", "cache")
    for place in range(len(index_files(project))):
        path = sorted(index_files(project), key=lambda path: (path.suffix, path.name))[place]
        size = path.stat().st_size
        if damage == "delete":
            path.unlink()
        else:
            path.write_bytes(path.read_bytes()[: size // 2] if damage == "truncate" else b"\xff" * size)
        assert project.json("search", "cache") == expected, path


def test_readers_never_fail_while_others_write(project):
    project.write("oak/memories/steady.md", "# Steady giraffe\n")
    seen = []

    def write_and_search(name):
        for number in range(3):
            project.write(f"oak/memories/{name}{number}.md", f"# Giraffe {name}{number}\n")
            seen.append({"Steady giraffe", f"Giraffe {name}{number}"} <= set(found(project, "giraffe")))

    threads = [threading.Thread(target=write_and_search, args=[name]) for name in "abc"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == [True] * 9


def test_a_caller_who_cannot_wait_neither_queues_nor_builds_much(project):
    open_index(project.store, "notes", source({1: ("Token", "")}), wait=False)
    with files.lock(f"{project.store.cache}/notes/lock"):
        meanwhile = open_index(project.store, "notes", source({2: ("Cache", "")}), wait=False)
        assert meanwhile.passages.rows["number"].tolist() == [2]
    with pytest.raises(IndexBusy):
        open_index(project.store, "notes", source(dict.fromkeys(range(3000), ("Cache", ""))), wait=False)


@pytest.fixture
def tiny_model(tmp_path, monkeypatch):
    """A model2vec model in a folder, to which a car is an automobile."""
    from model2vec import StaticModel
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = ["[UNK]", "the", "car", "automobile", *(f"w{number}" for number in range(60))]
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    vectors = np.random.default_rng(0).normal(size=(len(words), 32)).astype(np.float32)
    vectors[3] = vectors[2]
    StaticModel(vectors, tokenizer).save_pretrained(tmp_path / "tiny")
    monkeypatch.setenv("OAK_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "tiny"


def test_changing_the_model_rebuilds_the_index(project, tiny_model, monkeypatch):
    project.write("oak/memories/car.md", "# The car\n")
    project.git("config", "oak.model", "none")
    ran = project.run("search", "automobile", "--json")
    assert ran.json == {"strategy": "keyword", "results": []} and "keywords only" in ran.err

    monkeypatch.setenv("OAK_MODEL", str(tiny_model))
    assert load_model(project.store, download=False) is None
    answer = project.json("search", "automobile")
    assert (answer["strategy"], answer["results"][0]["relevance"]) == ("hybrid", "high")


def test_a_damaged_model_means_keywords_until_it_is_repaired(project, tiny_model, monkeypatch):
    monkeypatch.setenv("OAK_MODEL", str(tiny_model))
    project.write("oak/memories/car.md", "# The car\n")
    project.spawn("search", "car")
    (table,) = (tiny_model.parent / "cache").rglob("table.npy")
    table.write_bytes(table.read_bytes()[:200])
    ran = project.spawn("search", "car", "--json")
    assert (ran.json["strategy"], len(ran.json["results"])) == ("keyword", 1) and "doctor --fix" in ran.err
    assert check_model(project.store, repair=True).ready
    assert project.json("search", "car")["strategy"] == "hybrid"


def test_a_model_that_cannot_be_had_is_tried_once(project, tiny_model, monkeypatch):
    shutil.rmtree(tiny_model)
    monkeypatch.setenv("OAK_MODEL", str(tiny_model))
    first, second = (project.run("search", "car").err for _ in range(2))
    assert "Setting up" in first and "Setting up" not in second and "no such folder" in second


def test_a_few_words_get_the_tokens_that_the_whole_vocabulary_gives(project):
    tokenizer = load_model(project.store).tokenizer
    words = [
        "the",
        "unbelievably",
        "idempotent",
        "c++",
        "src/auth/refresh.py",
        "404",
        "c#",
        "un",
        "x" * 64,
        "a1b2c3",
        "\x7f",
    ]
    tokenizer._words = 0
    few, whole = tokenizer.tokenize(words), tokenizer._whole.tokenize(words)
    assert [part.tolist() for part in few] == [part.tolist() for part in whole]
