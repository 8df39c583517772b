"""How many made-up secrets are masked, and how many innocent sentences are damaged.

    python benchmarks/secret_lists.py [LIST...] [--show]

A list in `sets/` has one text a line, with `\\n` for a line end, under `# secrets` or `# innocent`. A secret
stands between « and ». A slot such as a32 in angle quotes gets 32 random characters, so
that no token is in the repository.
"""

import argparse
import random
import re
import string
import uuid
from pathlib import Path

from oakgit import redaction

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "u": string.ascii_letters + string.digits + "-_",
    "l": string.ascii_lowercase + string.digits,
    "c": string.ascii_uppercase + string.digits,
    "h": "0123456789abcdef",
    "d": string.digits,
    "p": string.ascii_letters + string.digits * 2 + "!@#%^&*" * 2,
}
FILLINGS = 5


def filled(line: str, chance: random.Random) -> str:
    line = re.sub("‹uuid›", lambda _: str(uuid.UUID(int=chance.getrandbits(128))), line.replace("\\n", "\n"))
    return re.sub(
        r"‹(\w)(\d+)›", lambda slot: "".join(chance.choices(ALPHABETS[slot[1]], k=int(slot[2]))), line
    )


def is_right(text: str) -> bool:
    """Whether nothing but a short prefix is left of any secret, or an innocent text is unchanged."""
    plain = re.sub("[«»]", "", text)
    masked = redaction.mask(plain)[0]
    if not (secrets := re.findall("«(.*?)»", text, re.DOTALL)):
        return masked == plain
    around = re.sub("«.*?»", " ", text, flags=re.DOTALL)
    pieces = (secret[start : start + 6] for secret in secrets for start in range(max(1, len(secret) - 5)))
    return not any(piece in masked and piece not in around for piece in pieces)


def score(path: Path, show: bool) -> None:
    chance = random.Random(0)
    for part in path.read_text().split("\n# ")[1:]:
        name, *lines = filter(None, part.split("\n"))
        texts = [filled(line, chance) for line in lines for _ in range(FILLINGS)]
        wrong = [text for text in texts if not is_right(text)]
        print(f"{path.name}, {name}: {len(lines)} texts, {1 - len(wrong) / len(texts):.1%} right")
        for text in dict.fromkeys(wrong) if show else ():
            print(f"  {redaction.mask(re.sub('[«»]', '', text))[0]!r}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", nargs="*", type=Path)
    parser.add_argument("--show", action="store_true", help="print each mistake")
    arguments = parser.parse_args()
    for path in arguments.lists or sorted(Path(__file__).parent.glob("sets/secrets-*.txt")):
        score(path, arguments.show)
