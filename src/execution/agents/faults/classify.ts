import type { Cause } from '../../../core/death.ts';

/** Matches an HTTP status only after a word such as "error" or "status", so that other numbers do not count. */
const status = (codes: string): string => `(error|status|code|http|rejected)\\W{1,4}(${codes})\\b`;
const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'), 'i');

/** The first match wins, so specific patterns come before general ones that use the same words. */
const KINDS: [Cause, RegExp][] = [
  [
    'error_crash',
    anyOf('heap (limit|out of memory)', '\\bpanic(ked)?\\b', 'segmentation fault', 'disk quota', 'no space left'),
  ],
  [
    'context_limit',
    anyOf(
      'context[ _](window|length|limit)',
      '(prompt|conversation|input|request)( is)? too (long|large)',
      'token count .{0,30}exceeds',
      'exceeds? the maximum (number of tokens|context)',
    ),
  ],
  // "Quota will reset" is used for rate limits and usage limits alike. A wait of seconds means a rate limit.
  ['rate_limit', anyOf('not your usage limit', 'quota will reset (after|in) [\\d.]+ ?m?s\\b')],
  ['usage_limit', anyOf('out of (extra )?usage.{0,20}\\bresets?\\b')],
  [
    'billing',
    anyOf(
      'credit balance',
      'spend(ing)? (limit|cap)',
      '(out of|insufficient|no|usage|add|purchase|buy) (more )?(credits|funds)',
      'insufficient[_ ](quota|balance)',
      'billing[ _](details|error|issue|problem|account|hard limit|limit)',
      'payment (required|method)',
      'to use \\w+ with your \\w+ plan, upgrade',
      'usage[_ ]not[_ ]included',
      "(plan|seat( type)?) (does not|doesn['’]t) include",
      'org is out of usage',
      'usage (limit is set to \\$0|allocation has been disabled)',
      "org(anization)?['’]?s monthly",
      status('402'),
    ),
  ],
  [
    'usage_limit',
    anyOf(
      'usage[_ ]limit',
      '(hit|reached|exceeded|exhausted|used( up)?( all( of)?)?) your (?![^.]*rate[ _-]?limit)[\\w .-]{0,40}?(limit|quota|capacity|allowance)',
      '(^|\\n)\\W*((\\d+-hour|weekly|daily|monthly|session|plan|opus|sonnet) )*limit reached',
      '(daily|weekly)[\\w .-]{0,30}(quota|limit)',
      'quota.{0,80}per ?day',
      'TerminalQuotaError',
      'out of (extra |free )?(usage|messages)',
      '사용(량)? ?(한도|제한)',
    ),
  ],
  [
    'auth',
    anyOf(
      '/login\\b',
      '(sign|log)(ning|ging)? ?in again',
      'not (logged|signed) in',
      'please (log|sign) ?in',
      '(invalid|incorrect|missing|expired|revoked|no) (x-)?(api[ _-]?key|credentials?|(bearer|access|oauth|auth) token)',
      'api[ _-]?key.{0,20}(not valid|invalid|expired|revoked|not set|missing|not found)',
      'missing environment variable.{0,40}key',
      '(oauth|access|refresh) (token|session).{0,40}(expired|revoked|refreshed|already been used)',
      '(login|sign-in|credentials|your session) (has |have )?(expired|reached its time limit)',
      '(login|sign-in|session|credentials).{0,40}(could not|cannot) be (renewed|refreshed)',
      'failed to (authenticate|sign in|log ?in)',
      'could not load (the default |\\w+ )?credentials',
      'apiKeyHelper',
      '(set|choose|select|no) (an? )?(auth(entication)?|sign-in|login) method',
      'auth(entication)? type .{0,40}enforced|enforced authentication type',
      'must specify [^]{0,80}(_API_KEY|GOOGLE_CLOUD_PROJECT)',
      'manual authorization is required',
      '(login|sign-in) (is )?required',
      'authentication[_ ](error|failed|required|cancelled|timed out|consent)',
      '\\bunauthenticated\\b',
      '401 unauthori[sz]ed',
      '(organi[sz]ation|account).{0,20}(disabled|suspended|deactivated|on hold)',
      'disabled (organi[sz]ation|for your org)',
      'does not have access to claude',
      status('401|403'),
    ),
  ],
  [
    'rate_limit',
    anyOf(
      'rate[ _-]?limit',
      'too many requests',
      'throttl(ed|ing)',
      'overloaded',
      '(at|no) capacity',
      'capacity is unavailable',
      'high (demand|load)',
      'resource.{0,10}exhausted',
      'internal server error',
      'service unavailable',
      'bad gateway',
      'error occurred while processing your request',
      status('429|5\\d\\d'),
    ),
  ],
  [
    'network',
    anyOf(
      '\\bE(CONN(REFUSED|RESET|ABORTED)|NOTFOUND|TIMEDOUT|AI_AGAIN|NETUNREACH|HOSTUNREACH)\\b',
      'fetch failed',
      'socket (connection|hang up)',
      'connection ?(error|refused|reset|closed|dropped|failed|lost|timed out)',
      'unable to connect',
      'stream (disconnected|idle timeout)',
      'error sending request',
      'request timed out',
      'network (error|is unreachable)',
      'waiting for network',
      'could not resolve host',
    ),
  ],
];

/** A message that says to try again is a usage limit, even if it also offers to sell credits. */
const NAMES_A_WINDOW = /usage limit.{0,200}try again (at|in|later)\b/is;

/** The cause that an agent program's own error message names. Never give it what a model or a tool wrote. */
export function classify(message: string): Cause | null {
  const text = message.slice(0, 4_000);
  const cause = KINDS.find(([, pattern]) => pattern.test(text))?.[0] ?? null;
  return cause === 'billing' && NAMES_A_WINDOW.test(text) ? 'usage_limit' : cause;
}

const BY_STATUS: Record<number, Cause> = {
  401: 'auth',
  402: 'billing',
  403: 'auth',
  408: 'network',
  429: 'rate_limit',
};

export function causeOfStatus(httpStatus: number): Cause | null {
  return httpStatus >= 500 ? 'rate_limit' : (BY_STATUS[httpStatus] ?? null);
}
