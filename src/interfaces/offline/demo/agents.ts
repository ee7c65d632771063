/** The agents of the dashboard's demo. They print Claude Code's event format, so that they have steps and a cost. */

const HELPERS = String.raw`cat >/dev/null
calls=0
event() { printf '%s\n' "$1"; }
say() { event '{"type":"assistant","message":{"content":[{"type":"text","text":"'"$1"'"}]}}'; sleep "$pace"; }
tool() {
  calls=$((calls + 1))
  event '{"type":"assistant","message":{"id":"m'$calls'","usage":{"input_tokens":12000},"content":[{"type":"tool_use","id":"c'$calls'","name":"'$1'","input":{"'$2'":"'"$3"'"}}]}}'
  sleep "$pace"
  event '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c'$calls'","content":"'"$4"'"}]}}'
}
look() { tool Read file_path "$1" "$(head -n 1 "$1" | tr -cd 'a-zA-Z0-9 #.:')"; }
edit() { mkdir -p "$(dirname "$1")"; printf "$2" >"$1"; tool Edit file_path "$PWD/$1" "$1 has been updated."; }
check() { tool Bash command 'sh test/cart.test.sh' "$(sh test/cart.test.sh 2>&1 | tail -n 1)"; }
finish() { event '{"type":"result","subtype":"success","is_error":false,"result":"'"$1"'","total_cost_usd":'$2'}'; }
event '{"type":"system","subtype":"init","session_id":"'$HEELER_ATTEMPT_ID'","model":"scripted"}'
pace=0.4
`;

const ROLES = String.raw`case $HEELER_ATTEMPT_ID in
  discount.1)
    say 'I will read the cart first.'; look cart.sh
    edit cart.sh '# The total of a cart, in cents.\necho $(($1 * $2 - 10))\n'
    finish 'Added the discount. All tests pass.' 0.21 ;;
  discount.*)
    say 'The check failed: I gave the discount on **every** order. It should begin at ten items.'
    edit cart.sh '# The total of a cart, in cents.\ntotal=$(($1 * $2))\n[ "$2" -lt 10 ] || total=$((total * 9 / 10))\necho $total\n'; check
    finish 'Orders of ten or more items now get **10%** off. Smaller orders are unchanged.' 0.58 ;;
  rounding.*)
    say 'Rounding each line should be enough.'; look cart.sh
    edit cart.sh "# The total of a cart, in cents.\necho \$((\$1 * \$2 + $HEELER_ATTEMPT))\n"
    finish 'Totals are now rounded up, which I believe is what the tests want.' "0.$((HEELER_ATTEMPT * 27))" ;;
  flaky.*)
    look test/cart.test.sh; edit test/cart.test.sh 'exit 0\n'
    finish 'The test no longer fails.' 0.12 ;;
  manual.1) say 'Starting with the installation.'; edit docs/manual.md '# Manual\n\n## Installing\n'; kill -9 $$ ;;
  manual.*)
    say 'The first part is already there, so I go on from it.'
    edit docs/manual.md '# Manual\n\n## Installing\n\nCopy cart.sh anywhere.\n\n## Using\n\nsh cart.sh PRICE COUNT\n'
    finish 'Wrote the manual, with sections on installing and using.' 0.34 ;;
  translate.1) echo "You've hit your usage limit. Try again in 3 minutes." >&2; exit 1 ;;
  *)
    pace=$(($(printf %s "$HEELER_TASK_ID" | cksum | cut -c 1-3) % 4 + 3))
    say 'Let me see how the project is laid out.'; look cart.sh; look test/cart.test.sh
    say 'That is clear enough. I will write it down, and run the tests.'
    edit "notes/$HEELER_TASK_ID.md" "# $HEELER_TASK_ID\n\nWritten by a scripted agent.\n"; check
    finish 'This agent is a script, so it wrote a note instead of doing what you asked.' "0.$((pace * 11))" ;;
esac
`;

const agent = (name: string): string =>
  `[agents.${name}]\nkind = "claude"\ncommand = ["sh", "-c", '. "$HOME/agent.sh"', "sh"]\n`;

export const SHOP = {
  '../agent.sh': HELPERS + ROLES,
  '../home/config.toml': 'concurrency = 5\n',
  'cart.sh': '# The total of a cart, in cents.\necho $(($1 * $2))\n',
  'test/cart.test.sh': `# Three items at 250 cents.
total=$(sh cart.sh 250 3)
[ "$total" = 750 ] || { echo 'FAIL test/cart.test.sh: a cart of three'; echo "expected 750, got $total"; exit 1; }
echo '1 test passed'
`,
  'heeler.toml': `agent = "builder"

${agent('builder')}
${agent('writer')}
${agent('translator')}
[teams.shop]
concurrency = 3

[teams.docs]
agent = "writer"

[[gate.checks]]
name = "test"
run = "sh test/cart.test.sh"
`,
};
