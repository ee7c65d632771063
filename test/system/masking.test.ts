import { expect, test } from 'vitest';
import { asSecretVariables, maskFor } from '../../src/platform/system/secrets.ts';

const mask = maskFor(
  { POSTGRES_PASSWORD: 'postgres', MAX_TOKENS: '100000', SORT_KEY: 'created_at', API_TOKEN: 'x7Kq9-zz' },
  asSecretVariables(['channel']),
);

test.each([
  ['Use postgres, 100000 rows by created_at', 'Use postgres, 100000 rows by created_at'],
  ['image: postgres', 'image: postgres'],
  ['POSTGRES_PASSWORD=postgres', 'POSTGRES_PASSWORD=[masked]'],
  ['{"password": "postgres"} --password postgres', '{"password": "[masked]"} --password [masked]'],
  ['postgres://postgres:postgres@db', 'postgres://postgres:[masked]@db'],
  ['ax7Kq9-zzb channel', 'a[masked]b [masked]'],
])('%s is shown as %s', (text, shown) => expect(mask(text)).toBe(shown));
