"""The CI workflow that runs `oak check` and `oak review` on each pull request."""

import json
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from oakgit import files, parsing
from oakgit.errors import UsageError
from oakgit.git import worktree
from oakgit.git.repo import Repo
from oakgit.store.filters import given

PLATFORMS = ("github", "gitlab")

_MARK = "# oakgit checks the team's knowledge, and says what a change does to it."
_SOURCE = re.compile(r"(?:git\+)?(?:https|ssh)://[\w.~@:/+%=#-]+")
_EXAMPLE = "git+https://HOST/OWNER/oakgit@COMMIT"
# Anyone could publish a package called oakgit, so the job never installs it by name.
_INSTALL = 'pip install --quiet "oakgit @ ${OAKGIT_SOURCE:?set it in this file}"'

_GITHUB = f"""{_MARK}
name: oak

# This event gives a fork's pull request no secrets, and nothing here needs any.
on: pull_request

permissions:
  contents: read

jobs:
  knowledge:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    env:
      # Where oakgit comes from: {_EXAMPLE}
      OAKGIT_SOURCE: <source>
      OAK_MODEL: none
      RANGE: ${{{{ github.event.pull_request.base.sha }}}}...${{{{ github.event.pull_request.head.sha }}}}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install oakgit
        run: {_INSTALL}
      - name: Review
        run: |
          oak review "$RANGE" --format github
          oak review "$RANGE" --format markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Check
        run: oak check --format github
"""

_GITLAB = f"""{_MARK}
oak:
  image: python:3.12
  <when>
  needs: []
  inherit:
    default: false
  variables:
    # Where oakgit comes from: {_EXAMPLE}
    OAKGIT_SOURCE: <source>
    OAK_MODEL: none
    GIT_DEPTH: "0"
  script:
    - {_INSTALL}
    - BASE="${{CI_MERGE_REQUEST_DIFF_BASE_SHA:-origin/$CI_DEFAULT_BRANCH}}"
    - oak review "$BASE...HEAD"
    - oak review "$BASE...HEAD" --format markdown > oak-review.md
    - oak check
  artifacts:
    when: always
    expose_as: oak review
    paths: [oak-review.md]
"""
# A merge request's pipeline that held only oak would be the one that GitLab checks, in place of the branch's.
_GITLAB_ALONE = """rules:
    - if: $CI_COMMIT_BRANCH"""
_GITLAB_INCLUDED = """# Every project has this stage, and a job in it joins a pipeline but never starts one.
  stage: .post
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $CI_COMMIT_BRANCH"""


@dataclass(frozen=True)
class Workflow:
    path: str
    text: str
    advice: tuple[str, ...]
    """What the user still has to do."""


def workflow(repo: Repo, platform: str, source: str | None = None) -> Workflow:
    """The file for a platform. It installs oakgit from `source`, by default from where this copy came."""
    platform = given("ci", parsing.choice, platform, PLATFORMS)
    if source and _without_credentials(source) != source:
        raise UsageError(f"The source must be a URL with no password in it, such as {_EXAMPLE}.")
    source = source or _own_source()
    path, template, advice = ".github/workflows/oak.yml", _GITHUB, []
    if platform == "gitlab":
        path, template = ".gitlab-ci.yml", _GITLAB.replace("<when>", _GITLAB_ALONE)
        if not (files.read_inside(repo.root, path) or _MARK.encode()).startswith(_MARK.encode()):
            path, template = ".gitlab/oak.yml", _GITLAB.replace("<when>", _GITLAB_INCLUDED)
            advice.append(f"Add `- local: {path}` under `include:` in .gitlab-ci.yml.")
    if not source:
        advice.append(f"Set OAKGIT_SOURCE in {path} to where CI can install oakgit from: {_EXAMPLE}.")
    return Workflow(path, template.replace("<source>", json.dumps(source or "")), tuple(advice))


def installed_workflows(repo: Repo) -> list[str]:
    """The files that have `workflow`'s opening comment."""
    places = (".github/workflows", ".gitlab-ci.yml", ".gitlab")
    return worktree.containing(repo, [_MARK], places)


def _own_source() -> str | None:
    """The URL and commit that this copy was installed from, which installers record (PEP 610)."""
    from importlib.metadata import distributions

    for installed in distributions(name="oakgit"):
        origin = json.loads(installed.read_text("direct_url.json") or "{}")
        if origin.get("vcs_info", {}).get("vcs") == "git":
            return _without_credentials(f"git+{origin['url']}@{origin['vcs_info']['commit_id']}")
        if "archive_info" in origin:
            return _without_credentials(origin["url"])
    return None


def _without_credentials(url: str) -> str | None:
    """The workflow is committed, so it must hold no password. None if CI couldn't install from the URL."""
    if not _SOURCE.fullmatch(url):
        return None
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    return url if parts.netloc == f"git@{host}" else parts._replace(netloc=host).geturl()
