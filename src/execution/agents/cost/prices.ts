import table from './prices.json' with { type: 'json' };

/** `input` counts all that was sent, with the parts that were read from a cache or written to one. */
export interface Tokens {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** The part of `cacheWrite` that is kept for an hour. */
  cacheWriteForHour?: number;
}

/** Dollars for a million tokens: fresh input, output, cache reads, cache writes, and cache writes for an hour. */
type Rates = number[];

interface Price {
  rates: Rates;
  /** For a request with more input tokens than `above`. */
  long?: { above: number; rates: Rates };
}

/** Those of a large model, so that a budget is reached early and not late. */
const UNKNOWN: Price = { rates: [5, 25, 0.5, 6.25, 10] };

const known = new Map<string, Price>();

/** What these tokens cost at list prices. `requestSize` is the input of one request, if the tokens are those of one. */
export function estimateUsd(model: string | null | undefined, tokens: Tokens, requestSize = 0): number {
  const { rates, long } = priceOf(model ?? '');
  const { input, output, cacheRead = 0, cacheWrite = 0, cacheWriteForHour = 0 } = tokens;
  const fresh = Math.max(0, input - cacheRead - cacheWrite);
  const counts = [fresh, output, cacheRead, cacheWrite - cacheWriteForHour, cacheWriteForHour];
  const inForce = long && requestSize > long.above ? long.rates : rates;
  return inForce.reduce((usd, rate, index) => usd + (rate * (counts[index] ?? 0)) / 1e6, 0);
}

function priceOf(model: string): Price {
  const price = known.get(model) ?? lookUp(model);
  known.set(model, price);
  return price;
}

/** A model that is newer than the table gets the price of the latest one in its family. */
function lookUp(model: string): Price {
  // Clouds and routers put their own names round it, as in "us.anthropic.claude-haiku-4-5-v1:0".
  const name = model.toLowerCase().replace(/^.*(\/|anthropic\.)|-v\d+:\d+$|[@[].*/g, '');
  const [latestRelative] = table.models
    .filter(({ id }) => familyOf(id) === familyOf(name))
    .sort((a, b) => versionOf(b.id) - versionOf(a.id));
  return table.models.find(({ match }) => new RegExp(match).test(name)) ?? latestRelative ?? UNKNOWN;
}

/** The name without its version and date. */
function familyOf(name: string): string {
  return name.replace(/-([\d.]+|latest|preview)\b/g, '');
}

function versionOf(name: string): number {
  return Number(/\d+([.-]\d\b)?/.exec(name)?.[0].replace('-', '.') ?? 0);
}
