# Runs heeler for Claude Code. `after-tools` is `hook` without, as a rule, the cost of starting Node.
here=${0%/*}
node=node
cli=$here/../../dist/heeler.cjs
default_home=${XDG_STATE_HOME:-$HOME/.local/state}/heeler
# `heeler install claude` copies this plugin out of the package, and leaves the true paths here.
[ ! -e "$here/installed.sh" ] || . "$here/installed.sh"
export HEELER_HOME="${HEELER_HOME:-$default_home}"
# An upgrade of Node may have removed either path. The daemon keeps a link to the heeler that started it.
[ -x "$node" ] || node=node
[ -e "$cli" ] || cli=$HEELER_HOME/bin/heeler

# A hook must not fail when heeler has been removed, and a worker that heeler started needs none.
case $1 in hook | after-tools) [ -e "$cli" ] && [ -z "$HEELER_RUN" ] || exit 0 ;; esac
[ "$1" = after-tools ] || exec "$node" "$cli" "$@"

# The daemon reads a bound session's calls from its transcript. Only a failed call or a letter needs an answer now.
session=$HEELER_HOME/sessions/$CLAUDE_CODE_SESSION_ID
[ -n "$CLAUDE_CODE_SESSION_ID" ] && [ -d "$session" ] || exit 0
echo >>"$session/beat"
payload=$(cat)
set -- "$session"/mail-*.unread
case $payload in *'"tool_response":"<tool_use_error>'*) ;; *) [ -e "$1" ] || exit 0 ;; esac
printf '%s' "$payload" | "$node" "$cli" hook
