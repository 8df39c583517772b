"""Ranking quality and silence through the product's own search, beside BM25 and a transformer.

    python benchmarks/ranking.py DATA [--half tuning|held-out] [--no-transformer]

DATA holds sets in the BEIR layout (corpus.jsonl, queries.jsonl, qrels.tsv), directly or under `retrieval/`.
The two small sets in benchmarks/sets are always added.
"""

import argparse
import importlib.util
import json
import random
import re
import statistics
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tantivy
import transformer
from harness import FLOOR, run, write

from oakgit import Oak
from oakgit.search.find import search

OWN_SETS = Path(__file__).with_name("sets")
DISCOUNTS = 1 / np.log2(np.arange(2, 12))
HALVES = {"all": slice(None), "tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}
FUSED = 100  # of each list
SMALL_STORES = {5: 30, 50: 4, 500: 2}  # how many of each size
PROMPTS = (
    "fix the %s bug in handler.py",
    "add a test for %s",
    "Can you please look into %s? Thanks",
    "I need you to fix %s, and make sure nothing else breaks",
    "Next task: %s. Look at the existing code first and keep the change small.",
)


@dataclass(frozen=True)
class Set:
    name: str
    documents: list[tuple[str, str]]
    """Each one's title and text."""
    queries: list[tuple[str, set[int]]]
    """Each one's text, and the places of its answers in `documents`."""

    @property
    def is_code(self) -> bool:
        return self.documents[0][1].startswith("def ")

    @property
    def texts(self) -> list[str]:
        return [f"{title}\n{text}".strip() for title, text in self.documents]


def lines(path: Path) -> list[str]:
    return [line for line in path.read_text("utf-8").split("\n") if line and not line.startswith("#")]


def read_beir(folder: Path) -> Set:
    corpus, queries = ([*map(json.loads, lines(folder / f"{name}.jsonl"))] for name in ("corpus", "queries"))
    places = {document["_id"]: place for place, document in enumerate(corpus)}
    answers: dict[str, set[int]] = {}
    for query, document, score in map(str.split, lines(folder / "qrels.tsv")[1:]):
        if int(score):
            answers.setdefault(query, set()).add(places[document])
    asked = [(query["text"], answers[query["_id"]]) for query in queries if query["_id"] in answers]
    return Set(folder.name, [(document.get("title", ""), document["text"]) for document in corpus], asked)


def read_own(path: Path) -> Set:
    rows = [line.split("\t") for line in lines(path)]
    queries = [(query, {place}) for place, row in enumerate(rows) for query in row[1:]]
    return Set(path.stem, [("", row[0]) for row in rows], queries)


def load(data: Set, root: Path) -> Oak:
    """A repository with each document as a memory or, for code, as a source file."""
    run(root, "git", "init", "--quiet")
    for place, (title, text) in enumerate(data.documents):
        path = f"src/{place}.py"
        if not data.is_code:
            path = f"oak/memories/{place // 500}/{place}.md"
            # `oak remember` takes a note's first sentence for its title.
            title = json.dumps(title or re.split(r"(?<=[.!?])\s", text)[0][:80], ensure_ascii=False)
            text = f"---\ntitle: {title}\ncreated: 2020-01-01\nauthor: Benchmark\n---\n{text}"
        write(root, path, f"{text}\n")
    return Oak(root)


def cost(oak: Oak, data: Set) -> str:
    """What the command takes: the first time, when it builds the index, and after that."""
    root, scope = Path(oak.store.repo.root), "code" if data.is_code else "knowledge"
    command = (sys.executable, "-m", "oakgit", "search", "--type", scope, "--")
    first = run(root, *command, "warm up")
    pairs = [(run(root, *command, query), run(root, *FLOOR)) for query, _ in data.queries[:9]]
    ratio = statistics.median(ours.seconds / floor.seconds for ours, floor in pairs)
    peak = max(ours.megabytes for ours, _ in pairs)
    return (
        f"index {first.seconds:.1f} s, {first.megabytes:.0f} MB; search {ratio:.1f}× the floor, {peak:.0f} MB"
    )


def by_oak(oak: Oak, data: Set, queries: list[str], mode: str) -> list[list[int]]:
    scope = "code" if data.is_code else "memory"
    found = (search(oak.store, query, scope=scope, mode=mode).results for query in queries)
    return [list(dict.fromkeys(int(Path(hit.path).stem) for hit in hits)) for hits in found]


def by_bm25(data: Set, queries: list[str]) -> list[list[int]]:
    """Tantivy as it comes, with English stemming and stop words."""
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase())
    analyzer = (
        builder.filter(tantivy.Filter.stopword("english")).filter(tantivy.Filter.stemmer("english")).build()
    )
    fields = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="english")
    schema = fields.add_integer_field("place", fast=True).build()
    index = tantivy.Index(schema)
    index.register_tokenizer("english", analyzer)
    with index.writer(num_threads=1) as writer:
        for place, text in enumerate(data.texts):
            writer.add_document(tantivy.Document(place=place, text=text))
    index.reload()
    searcher, ranked = index.searcher(), []
    for query in queries:
        terms = [tantivy.Query.term_query(schema, "text", term) for term in analyzer.analyze(query)]
        hits = searcher.search(
            tantivy.Query.boolean_query([(tantivy.Occur.Should, t) for t in terms]), FUSED
        ).hits
        ranked.append(searcher.fast_field_values("place", [address for _, address in hits]))
    return ranked


def fuse(*lists: list[int]) -> list[int]:
    scores: dict[int, float] = {}
    for ranked in lists:
        for rank, place in enumerate(ranked, 1):
            scores[place] = scores.get(place, 0) + 1 / (60 + rank)
    return sorted(scores, key=scores.__getitem__, reverse=True)


def measure(ranked: list[list[int]], answers: list[set[int]]) -> str:
    gains, recalls = [], []
    for places, right in zip(ranked, answers, strict=True):
        hits = [rank for rank, place in enumerate(places[:10]) if place in right]
        gains.append(DISCOUNTS[hits].sum() / DISCOUNTS[: len(right)].sum())
        recalls.append(len(hits) / len(right))
    return f"nDCG@10 {np.mean(gains):.3f}  recall@10 {np.mean(recalls):.3f}"


def report(data: Set, oak: Oak, others: list[Set], half: slice, with_transformer: bool) -> None:
    queries, answers = ([query[side] for query in data.queries[half]] for side in (0, 1))
    print(f"\n{data.name}: {len(data.documents):,} documents, {len(queries)} queries", flush=True)
    print(f"  {cost(oak, data)}")
    methods = {"BM25": by_bm25(data, queries)}
    if with_transformer:
        cosines = (
            transformer.encode([query for query, _ in data.queries])[half] @ transformer.encode(data.texts).T
        )
        methods["MiniLM"] = np.argsort(-cosines)[:, :FUSED].tolist()
        methods["MiniLM fused with BM25"] = list(map(fuse, methods["BM25"], methods["MiniLM"]))
    if not data.is_code:
        methods["oak, keywords only"] = by_oak(oak, data, queries, "keyword")
    methods["oak"] = by_oak(oak, data, queries, "hybrid")
    for name, ranked in methods.items():
        print(f"  {name:24}{measure(ranked, answers)}", flush=True)
    if not data.is_code:
        foreign = {"everyday queries": lines(OWN_SETS / "foreign.txt")}
        foreign |= {f"queries of {one.name}": [query for query, _ in one.queries[half]] for one in others}
        for name, texts in {"its own queries": queries, **foreign}.items():
            print(f"  a relevant memory for {np.mean(answered(oak, texts)):6.1%} of {name}", flush=True)
        if len(data.documents) > max(SMALL_STORES):
            for size in SMALL_STORES:
                report_small_stores(data, half, size, list(foreign.values()))


def answered(oak: Oak, queries: list[str]) -> list[bool]:
    """Whether each finds a relevant memory, by the call that `context` and the hooks make."""
    return [
        bool(search(oak.store, query.replace('"', " "), limit=1, relevant=True).results) for query in queries
    ]


def report_small_stores(data: Set, half: slice, size: int, foreign: list[list[str]]) -> None:
    """Silence in random stores of `size` documents, each holding the answers to its own queries."""
    chance, shares = random.Random(size), defaultdict(list)
    for _ in range(SMALL_STORES[size]):
        own = chance.sample(data.queries[half], min(size // 2 + 1, len(data.queries[half]), 100))
        answers = [min(places) for _, places in own]
        places = list(dict.fromkeys([*answers, *chance.sample(range(len(data.documents)), size)]))[:size]
        other = [query for texts in foreign for query in chance.sample(texts, min(size, len(texts), 30))]
        with tempfile.TemporaryDirectory() as folder:
            oak = load(Set(data.name, [data.documents[place] for place in places], []), Path(folder))
            with oak.store.steady():
                for name, queries in (("own", [query for query, _ in own]), ("foreign", other)):
                    shares[name] += answered(oak, queries)
                    shares[f"{name} as prompts"] += answered(
                        oak, [chance.choice(PROMPTS) % q for q in queries]
                    )
    print(f"  in stores of {size}: " + ", ".join(f"{np.mean(v):.1%} of {name}" for name, v in shares.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--half", choices=HALVES, default="all", help="every other query, from the first or second"
    )
    parser.add_argument("--no-transformer", action="store_true", help="skip MiniLM, which takes minutes once")
    options = parser.parse_args()
    with_transformer = not options.no_transformer and importlib.util.find_spec("onnxruntime") is not None
    if not with_transformer and not options.no_transformer:
        print("Install onnxruntime to compare with MiniLM.")
    public = [read_beir(path.parent) for path in sorted(options.data.rglob("qrels.tsv"))]
    for data in (*public, *map(read_own, sorted(OWN_SETS.glob("*.tsv")))):
        with tempfile.TemporaryDirectory() as folder:
            oak = load(data, Path(folder))
            with oak.store.steady():  # the files don't change, so they are looked at once
                report(
                    data,
                    oak,
                    [other for other in public if other is not data],
                    HALVES[options.half],
                    with_transformer,
                )


if __name__ == "__main__":
    main()
