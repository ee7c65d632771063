import { expect, test } from 'vitest';
import { newObservation } from '../../src/core/watchdog/observation.ts';
import { classify } from '../../src/execution/agents/faults/classify.ts';
import { faultDespiteSuccess, faultInOutput } from '../../src/execution/agents/faults/last-words.ts';
import { readResetTime } from '../../src/execution/agents/faults/reset-time.ts';
import { gemini } from '../../src/execution/agents/gemini/adapter.ts';

// These messages are written for the tests, in the manner of the agent programs. The causes are model-labelled.

test.each([
  ["You've reached your Opus weekly limit · resets Mar 3 at 9am (Asia/Seoul)", 'usage_limit'],
  ['You’ve hit your usage limit. Purchase more credits or try again at 6:10 PM.', 'usage_limit'],
  ['Session limit reached ∙ resets 4pm', 'usage_limit'],
  ['Error: You have exhausted your capacity on this model. Your quota will reset after 3h2m.', 'usage_limit'],
  ['Error: You have exhausted your capacity on this model. Your quota will reset after 12s.', 'rate_limit'],
  ["Error: You have exceeded your account's rate limit", 'rate_limit'],
  ['API Error: 503 upstream connect error', 'rate_limit'],
  ['stream disconnected before completion: Rate limit reached on requests per min', 'rate_limit'],
  ['Error: ThrottlingException: slow down', 'rate_limit'],
  ["You're out of messages until 5 PM.", 'usage_limit'],
  ['Error: insufficient_quota', 'billing'],
  ["You've hit your team's spend limit", 'billing'],
  ['Error: OAuth token revoked', 'auth'],
  ['ERROR: unexpected status 401: bad bearer', 'auth'],
  ["Error: This model's maximum context length is 8192 tokens", 'context_limit'],
  ['Error: getaddrinfo ENOTFOUND example.invalid', 'network'],
  ['FATAL ERROR: Ineffective mark-compacts near heap limit', 'error_crash'],
])('%s is %s, on either stream', (text, cause) => {
  expect(classify(text)).toBe(cause);
  expect(faultInOutput({ stderr: text, stdout: '' })?.cause).toBe(cause);
  expect(faultInOutput({ stderr: '', stdout: `working\n${text}\n` })?.cause).toBe(cause);
});

test.each([
  'I made the client wait when it is rate limited.',
  '✓ shows "usage limit reached" to free users (3 ms)',
  'not ok 4 - rejects an invalid API key',
  '[main 1a2b3c4] Handle 429 Too Many Requests\n 2 files changed, 401 insertions(+)',
  'TypeError: undefined is not a function\n    at parse (/app/index.js:429:500)',
  "/w/add-rate-limit/app.js:1\nbilling_error.overloaded\n^\nTypeError: Cannot read properties of null (reading 'overloaded')\n    at run (/w/app.js:1:6)",
  'Traceback (most recent call last):\n  File "app.py", line 3\n    check(rate_limit)\nValueError: bad input',
  'Error: cannot open src/rate_limit.py or overloaded.js',
  'Error: the task add-rate-limit failed',
  'Error: recursion limit reached in template',
])('%s names no cause', (text) => {
  expect(faultInOutput({ stderr: text, stdout: '' }, 'add-rate-limit')).toBeNull();
  expect(faultInOutput({ stderr: '', stdout: text }, 'add-rate-limit')).toBeNull();
});

test("a library's exception names its cause, whatever the trace around it says", () => {
  const stderr =
    'Traceback (most recent call last):\n  File "billing.py", line 3\n    ask()\nanthropic.RateLimitError: Error code: 429';
  expect(faultInOutput({ stderr, stdout: '' })?.cause).toBe('rate_limit');
});

const NOW = Date.parse('2026-03-07T20:00:00Z');

test.each([
  ['limit reached|1773000000', '2026-03-08T20:00:00Z'],
  ['resets 11pm (UTC)', '2026-03-07T23:00:00Z'],
  ['resets 7pm (UTC)', '2026-03-08T19:00:00Z'],
  ['resets 7:55pm (UTC)', '2026-03-07T19:55:00Z'],
  ['resets 12am (Asia/Kathmandu)', '2026-03-08T18:15:00Z'],
  // New York's clocks go forward in between.
  ['will reset at 9am (America/New_York).', '2026-03-08T13:00:00Z'],
  ['resets 3:15am (America/Argentina/Buenos_Aires) · /upgrade', '2026-03-08T06:15:00Z'],
  ['resets Jan 4 at 6pm (Europe/London)', '2027-01-04T18:00:00Z'],
  ['resets Mar 6, 6pm (UTC)', '2026-03-06T18:00:00Z'],
  ['resets Mon 9am (UTC)', '2026-03-09T09:00:00Z'],
  ['resets tomorrow at 14:30 (UTC)', '2026-03-08T14:30:00Z'],
  ['Access resets at 1:05 AM GMT+5:30.', '2026-03-08T19:35:00Z'],
  ['resets at 5 PM PST', '2026-03-08T01:00:00Z'],
  ['resets at 2026-03-09T10:00:00Z', '2026-03-09T10:00:00Z'],
  ['try again at 6:30\u202fAM.', '2026-03-07T21:30:00Z'],
  ['try again at Apr 2nd, 2026 9:01 PM.', '2026-04-02T12:01:00Z'],
  ['try again at 3 de abr. de 2026, 09:15.', '2026-04-03T00:15:00Z'],
  ['Try again in 1 day 2 hours and 3 minutes.', '2026-03-08T22:03:00Z'],
  ['will reset after 1h30m15s.', '2026-03-07T21:30:15Z'],
  ['Retry after 3600 seconds', '2026-03-07T21:00:00Z'],
  ['HTTP 429. Retry-After: 120', '2026-03-07T20:02:00Z'],
  ['try again in 250ms', '2026-03-07T20:00:00.250Z'],
])('"%s" is %s, for an agent in Seoul', (text, expected) => {
  expect(readResetTime(text, NOW, 'Asia/Seoul')).toBe(Date.parse(expected));
});

test.each([
  'try again later.',
  'try again in a moment. If it persists, check your gateway (127.0.0.1:34609).',
  'connection reset by peer on 3 May',
])('"%s" names no time', (text) => expect(readResetTime(text, NOW, 'UTC')).toBeNull());

test.each([
  ['Failed to authenticate: OAuth session expired and could not be refreshed', 'auth'],
  ['Failed to authenticate: this login reached its time limit and cannot be renewed', 'auth'],
  ['Your apiKeyHelper script is failing', 'auth'],
  ['AWS credentials expired or invalid', 'auth'],
  ['Your ANTHROPIC_API_KEY belongs to a disabled organization', 'auth'],
  ['Please set an Auth method in your settings.json', 'auth'],
  ['When using Vertex AI, you must specify either:\n• GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION', 'auth'],
  ['To use Codex with your ChatGPT plan, upgrade to Plus.', 'billing'],
  ['You’ve hit your usage limit. Upgrade to Pro, purchase more credits or try again later.', 'usage_limit'],
  ['Policy-restricted capacity is unavailable. Please try again later.', 'rate_limit'],
])('the message "%s" of an agent program is %s', (text, cause) => expect(classify(text)).toBe(cause));

test.each([
  ['working', "ERROR: You've hit your usage limit. Try again in 2 hours.", 'usage_limit'],
  ['working\nClaude AI usage limit reached|1760004000', '', 'usage_limit'],
  ['', 'Error: not logged in', 'auth'],
  ['All done.', 'Error: 429 rate limit', undefined],
  ['', 'Error: rate limit, retrying', undefined],
  ['', 'Error: connect ECONNREFUSED 127.0.0.1:5432', undefined],
  ['Error: usage limit reached\nThat message is now shown in red.', '', undefined],
  ['Error handling for 401 Unauthorized is in place.', '', undefined],
])('exit 0 after %j and %j is %s', (stdout, stderr, cause) => {
  expect(faultDespiteSuccess({ stdout, stderr }, 't')?.cause).toBe(cause);
});

test('Gemini CLI is logged out if it offers to open a browser', () => {
  const seen = { ...newObservation(), stdout: 'Opening authentication page in your browser. Do you want to continue?' };
  expect(gemini.diagnose?.(42, seen, 0)?.cause).toBe('auth');
});
