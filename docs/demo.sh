#!/usr/bin/env bash
# The README's loop, in a throwaway repository, with whichever `oak` is on PATH.
set -euo pipefail
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
unset OAK_ROOT OAK_SESSION
export OAK_PERSONAL_DIR=$stage/personal GIT_CONFIG_GLOBAL=/dev/null GIT_PAGER=cat
export GIT_AUTHOR_NAME="Ada Example" GIT_AUTHOR_EMAIL=ada@example.com
export GIT_COMMITTER_NAME="Ada Example" GIT_COMMITTER_EMAIL=ada@example.com

say() { printf '\n# %s\n' "$1"; }
run() {
  printf '$'
  for word in "$@"; do [[ $word == *" "* ]] && printf ' "%s"' "$word" || printf ' %s' "$word"; done
  echo
  "$@"
}
# Sends oak the event that Claude Code sends when session $1 has read auth.py, and prints the notes in the answer.
agent_reads() {
  printf '{"hook_event_name": "PostToolUse", "session_id": "%s", "tool_name": "Read",
    "tool_input": {"file_path": "auth.py"}}' "$1" | oak hook claude-code | python3 -c '
import json, sys
answer = json.loads(sys.stdin.read() or "{}").get("hookSpecificOutput")
print(answer["additionalContext"] if answer else "(oak tells the agent nothing)")'
}

git init --quiet --initial-branch=main "$stage/shop"
cd "$stage/shop"
printf 'def refresh_token(session):\n    revoke(session.token)\n    session.token = issue(session.user)\n' >auth.py
git add auth.py
git commit --quiet --message "Add token refresh"

say "Set the repository up. The first time, this fetches the model."
run oak init

say "1. An agent writes down what was hard to learn."
run git switch --quiet --create logouts
run oak remember "Two tabs refreshing at once revoke each other's token, and the user is logged out." \
  --title "Refresh races across tabs" --type gotcha --file auth.py#refresh_token
id=$(oak memories --type gotcha | cut -d' ' -f1)

say "2. A teammate reviews it with the code, and merges it."
run oak review main
run git switch --quiet main
run git merge --quiet logouts

say "3. In another clone, with no set-up, a later agent reads auth.py and is told."
run git clone --quiet . ../teammate
cd ../teammate
agent_reads demo-session

say "4. The code changes, and the memory is flagged."
printf 'def refresh_token(session):\n    expire(session.token, after=30)\n    session.token = issue(session.user)\n' >auth.py
run git commit --quiet --all --message "Let the old token live for 30 seconds"
run oak stale

say "It is no longer true. Resolving it is an ordinary commit, and the next agent isn't told."
run oak resolve "$id" --reason "The old token now lives for 30 seconds." --session demo-session --commit HEAD
run git show --format=%B
agent_reads next-session
