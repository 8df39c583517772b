#!/usr/bin/env bash
# The main story, in a throwaway repository, with whichever `oak` is on PATH.
set -euo pipefail
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
unset OAK_ROOT OAK_SESSION
export GIT_CONFIG_GLOBAL=/dev/null GIT_PAGER=cat
export GIT_AUTHOR_NAME="Ada Example" GIT_AUTHOR_EMAIL=ada@example.com
export GIT_COMMITTER_NAME="Ada Example" GIT_COMMITTER_EMAIL=ada@example.com

say() { printf '\n# %s\n' "$1"; }
run() {
  printf '$'
  for word in "$@"; do [[ $word == *" "* ]] && printf ' "%s"' "$word" || printf ' %s' "$word"; done
  echo
  "$@"
}

git init --quiet --initial-branch=main "$stage/shop"
cd "$stage/shop"
printf 'def refresh_token(user):\n    return issue(user)\n' >auth.py
git add auth.py
git commit --quiet --message "Add token refresh"

say "Set the repository up. The first time, this fetches the model."
run oak init

say "Remember what was hard to find out."
run oak remember "Two tabs refreshing at once each invalidate the other's token, and the user is logged out." \
  --title "Refresh races across tabs" --type gotcha --file auth.py#refresh_token
run oak remember "Queue jobs in Postgres" --type decision --rationale "One less service to run."
id=$(oak memories --type gotcha | cut -d' ' -f1)

say "Find it again, in other words."
run oak search "customers get signed out with several tabs open" --limit 1

say "Fix the code, and resolve the memory."
printf 'def refresh_token(user):\n    with lock(user):\n        return issue(user)\n' >auth.py
git commit --quiet --all --message "Lock token refresh"
run oak stale
run oak resolve "$id" --reason "Refresh now takes a per-user lock." --session demo-session --commit HEAD

say "That is an ordinary commit, which a pull request would show."
run git show --format=%B

say "A teammate's clone knows it all, with no set-up."
run git clone --quiet . ../teammate
cd ../teammate
run oak search "token refresh" --include-resolved --limit 1
run oak log "$id"
