"""What secret masking finds in folders of real text, and what it costs.

    python benchmarks/secrets_found.py DATA/import [MORE_FOLDERS...] [--show]

Whether a hit is a false alarm takes reading it: --show prints each one, unmasked, in its line.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from oakgit import redaction

MIB = 1 << 20
HOOK = "from oakgit.redaction import mask_all; mask_all({'command': %r})"
STARTS = {
    "plain command": HOOK % "pytest -q tests/test_search.py",
    "URL and key": HOOK % "curl https://example.com/items?key=name",
    "two secrets": HOOK % f"DB_PASSWORD={'k3' * 6} deploy --token ghp_{'a1B' * 12}",
}
# Openings of rules, repeated without ever being completed.
HOSTILE = (
    "a", " ", "key=", "key", "password is ", "password for a ", 'token="', "password=$", "://a:", "://a:@",
    "eyJ", "eyJ-", "sk-", "-SG.", "curl ", "mysql -", "cookie: a=", "bearer ", "authorization: basic ",
    "-----BEGIN " + "PRIVATE KEY-----", "A" * 64 + "\n", "\\", "pwd>", "pwd=f(default", "a:",
    "key: a[", "key: a | ", "key (", 'key = """', "key='''\na\n", "key=a(b)||", "key or ", "keys=[",
    'keys=["', '",keys=["', "keys=[#", "keys:\n- ", "keys:\n#", "key:#", "key:\n", "key=\n", '<key a="b" ',
    "key><![CDATA[", "key</a>", 'key","value"', "set key to ", "key:\xa0", "curl -s", "docker login -",
    "grant a to ", 'IDENTIFIED BY "', "password a1b2c3d4 ", "|key", "a|password\n", "secret:\n```\nhunter22 ",
)  # fmt: skip
CUES = "\n-----end @tcp( cookie :aa identified"


def texts(folder: Path) -> Iterator[str]:
    """Each file, or for JSON lines each row's values, as oak would be given them."""
    for path in sorted(folder.rglob("*")):
        if path.is_file() and b"\0" not in (data := path.read_bytes()):
            text = data.decode(errors="replace")
            if path.suffix != ".jsonl":
                yield text
                continue
            for row in filter(str.strip, text.split("\n")):
                yield "\n".join(map(str, json.loads(row).values()))


def scan(folder: Path, show: bool) -> None:
    documents = list(texts(folder))
    began = time.process_time()
    found = [(text, span) for text in documents for span in redaction.find(text)]
    seconds, size = time.process_time() - began, sum(map(len, documents)) / MIB
    kinds = dict(Counter(kind for _, (_, _, kind) in found))
    print(f"{folder}: {len(documents)} texts, {size:.1f} MiB, {seconds / size:.2f} s/MiB")
    print(f"{len(found)} hits: {kinds}")
    for text, (start, end, kind) in found if show else ():
        line = f"{text[max(0, start - 40) : start]}«{text[start:end][:70]}»{text[end : end + 15]}"
        print(f"  {kind}: {line!r}")


def process_seconds(code: str) -> float:
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime


def masking_seconds(unit: str, size: int) -> float:
    text = unit * (size // len(unit)) + CUES
    began = time.process_time()
    redaction.mask(text)
    return time.process_time() - began


def costs() -> None:
    for label, code in STARTS.items():
        ratio = statistics.median(process_seconds(code) / process_seconds("pass") for _ in range(15))
        print(f"new process, {label}: {ratio:.2f}x `python -c pass`")
    timed = sorted(((masking_seconds(unit, MIB // 4), unit) for unit in HOSTILE), reverse=True)
    for quarter, unit in timed[:3]:
        whole = masking_seconds(unit, MIB)
        print(f"1 MiB of {unit!r}: {whole:.2f} s, {whole / quarter:.1f}x a quarter of it")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="print every hit and skip the timings")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        scan(folder, arguments.show)
    if not arguments.show:
        costs()
