import { byAttempt, stream, WORK } from './fixtures.ts';
import type { World } from './world.ts';

export const MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>';
export const LONG_ID = `long-${'x'.repeat(70)}`;

const SAID = `# Heading

${MARKUP} **bold** \u001b[31mred\u001b[0m \u001b]0;title\u0007 \u202eesrever

[trap](javascript:window.ran=1) [away](https://example.invalid/) ![pixel](http://127.0.0.1:1/pixel.png)

| 항목 | 값 |
|---|---|
| ${'가나다라'.repeat(30)} | 🐕 |

- [x] done`;

const HOSTILE = `${stream.init()}${stream.text(SAID)}
${stream.call('1', 'Bash', { command: `git commit -m '${MARKUP}' ${'-'.repeat(400)}` })}${stream.returned('1', MARKUP)}
printf '%s\\r\\n\\033[8mhidden\\n' '${MARKUP}' >'<b>한글 "file".txt'
head -c 2000 /dev/urandom >blob.bin; seq 6000 >long.txt; printf end >unended.txt; git mv README.md READ_ME.md
${stream.result(SAID, { total_cost_usd: 1234.5 })}`;

/** Fills a world with a task in each state, and with the text that a page is likeliest to get wrong. */
export async function fillAwkwardly(w: World): Promise<void> {
  w.configure({
    concurrency: 8,
    teams: { [`팀-${'long'.repeat(12)}`]: {} },
    gate: { max_failures: 1 },
    watchdog: { backoff: '10ms' },
  });
  w.script('hostile', HOSTILE);
  w.script('crashy', byAttempt('kill -9 $$', `echo '${MARKUP}' >&2; exit 3`, WORK));
  w.script('limited', `echo "You've hit your usage limit. Try again in 3 hours." >&2; exit 1`);
  w.script('asking', `heeler blocked 'Which database? ${MARKUP}'`);
  w.script(LONG_ID, `echo ${'y'.repeat(5_000)}; gate never`);
  await w.plan('add', [
    {
      id: 'hostile',
      agent: 'streaming',
      prompt: `${MARKUP} 결제 모듈을 고쳐 주세요 🐕`,
      check: `printf '\\033[31m%s\\033[0m\\n' '${MARKUP}'; seq 300; exit 1`,
    },
    { id: 'crashy', prompt: 'Survive two deaths', check: 'true' },
    { id: 'plain', prompt: 'Pass with no check' },
    { id: 'asking', prompt: 'Ask a question' },
    { id: 'limited', prompt: 'Meet a limit', agent: 'other' },
    { id: LONG_ID, prompt: 'W'.repeat(300), team: `팀-${'long'.repeat(12)}` },
    { id: 'behind', prompt: 'שלום עולם, then wait', after: 'hostile' },
  ]);
  await w.heeler('wait', 'hostile', 'crashy', 'plain', 'asking');
}
