// Writes the table of model prices from @pydantic/genai-prices. Loading that package would add 20 MB to the daemon.
import { writeFileSync } from 'node:fs';
import { calcPrice, findProvider } from '@pydantic/genai-prices';

const PROVIDERS = ['anthropic', 'openai', 'google', 'deepseek', 'x-ai', 'moonshotai'];

const literal = (text) => text.toLowerCase().replace(/[^\w-]/g, '\\$&');

function patternOf(rule) {
  if (rule.or) return rule.or.map(patternOf).join('|');
  if (rule.and) return `^${rule.and.map((part) => `(?=.*(?:${patternOf(part)}))`).join('')}`;
  if (rule.equals) return `^${literal(rule.equals)}$`;
  if (rule.starts_with) return `^${literal(rule.starts_with)}`;
  if (rule.ends_with) return `${literal(rule.ends_with)}$`;
  return rule.regex ?? literal(rule.contains);
}

function ratesOf(prices, pick) {
  const { input_mtok: input, output_mtok: output, cache_read_mtok: read = input } = prices;
  const { cache_write_mtok: write = input, cache_write_1h_mtok: writeForHour = write } = prices;
  return [input, output, read, write, writeForHour].map((rate) => (rate.tiers ? pick(rate) : rate));
}

function rowsOf(provider) {
  return provider.models.flatMap((model) => {
    const prices = calcPrice({}, model.id, {
      provider: { ...provider, models: [{ ...model, match: { contains: '' } }] },
    }).model_price;
    if (!prices.input_mtok || !prices.output_mtok) return [];
    const above = prices.input_mtok.tiers?.[0].start;
    const long = above && { above, rates: ratesOf(prices, ({ tiers }) => tiers[0].price) };
    return { id: model.id, match: patternOf(model.match), rates: ratesOf(prices, ({ base }) => base), long };
  });
}

const rows = PROVIDERS.flatMap((providerId) => rowsOf(findProvider({ providerId })));
const source = 'Made by scripts/prices.mjs from @pydantic/genai-prices (MIT licence, Pydantic Services Inc.)';
writeFileSync(
  'src/execution/agents/cost/prices.json',
  `{"source":"${source}","models":[\n${rows.map((row) => JSON.stringify(row)).join(',\n')}\n]}\n`,
);
