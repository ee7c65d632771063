const LONGEST_BYTES = 500;
const CUT = '…';

/** Where a command begins: at the start or after an operator, past any variables, wrappers and directory. */
const START = String.raw`(?:^|[;&|(\x60\n]|\b(?:then|do|else)\s|-c\s+['"])\s*(?:(?:\w+=\S*|sudo|env|time|nohup|exec|xargs|npx|bunx|timeout\s+\S+|(?:uv|poetry|pipenv)\s+run|(?:bundle|pnpm)\s+exec|python[\d.]*\s+-m)\s+(?:-\S+\s+)*)*(?:[\w.~/-]*/)?`;
const OPTIONS = String.raw`(?:\s+-\S+(?:\s+[^\s-]\S*)??)*`;

const AUDITED_COMMANDS = [
  String.raw`git${OPTIONS}\s+(?:commit|push|merge|pull|rebase|reset|revert|cherry-pick|am|clean)`,
  String.raw`gh\s+(?:pr\s+(?:create|merge)|release\s+create)`,
  String.raw`(?:npm|pnpm|yarn|bun)${OPTIONS}\s+(?:i|ci|install|add|remove|rm|uninstall|update|upgrade|publish|t|(?:run\s+)?(?:test|build|deploy|release)[\w:-]*)`,
  String.raw`yarn(?=\s*(?:$|[;&|]))`,
  String.raw`(?:pip[\d.]*|pipx|uv(?:\s+pip)?|poetry|conda|gem|bundle|composer|apt(?:-get)?|apk|dnf|yum|brew)${OPTIONS}\s+(?:install|uninstall|add|remove|sync|require|update|upgrade|build|publish)`,
  String.raw`(?:cargo|go|dotnet|mix|swift|deno|vite|next)\s+(?:\+\S+\s+)?(?:build|test|nextest|install|add|get|publish|mod\s+tidy)`,
  String.raw`node\s+--test`,
  'make|cmake|ninja|bazel|mvnw?|gradlew?|tsc|webpack',
  'pytest|unittest|tox|jest|vitest|mocha|playwright\\s+test|rspec|phpunit|ctest',
  'docker(?:-compose)?|podman|kubectl|helm|terraform|tofu',
];

const AUDITED = new RegExp(`${START}(?:${AUDITED_COMMANDS.join('|')})(?![\\w./-])`);

/** The command as the audit stores it, or null if it is not an audited kind of command. */
export function auditedCommand(command: string): string | null {
  // The pattern backtracks, so it is given lines of a bounded length.
  const lines = command.replaceAll('\\\n', ' ').split(/\n|&&/);
  if (!lines.some((line) => AUDITED.test(line.slice(0, 1_000)))) return null;
  if (Buffer.byteLength(command) <= LONGEST_BYTES) return command;
  const { read } = new TextEncoder().encodeInto(command, new Uint8Array(LONGEST_BYTES - Buffer.byteLength(CUT)));
  return command.slice(0, read) + CUT;
}
