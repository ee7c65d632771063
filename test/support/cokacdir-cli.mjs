// Stands in for cokacdir's command line, with the habits of the version in ~/.cokacdir/version. It only writes files.
import { randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const root = join(process.env.HOME, '.cokacdir');
const version = readFileSync(join(root, 'version'), 'utf8');
const isOld = version.startsWith('0.4.');
const args = process.argv.slice(2);
const option = (name) => (args.includes(name) ? args[args.indexOf(name) + 1] : undefined);
appendFileSync(join(root, 'calls'), `${JSON.stringify(args)}\n`);

function answer(fields) {
  console.log(JSON.stringify({ status: 'ok', ...fields }));
  process.exit(0);
}

function refuse(message, exit = 1) {
  console.error(JSON.stringify({ status: 'error', message }));
  process.exit(exit);
}

const [command, argument] = args;
if (command === '--version') {
  console.log(`cokacdir ${version}`);
  process.exit(0);
}
if (isOld && command === '--cron-history') {
  console.error(`Unknown option: ${command}`);
  process.exit(0);
}
const key = !isOld && args.includes('--key-stdin') ? readFileSync(0, 'utf8').trim() : option('--key');
const chat = option('--chat');
if (!key || !/^-?\d+$/.test(chat ?? '')) refuse('--chat and a key are required', isOld ? 0 : 2);
if (existsSync(join(root, 'read-only'))) refuse(`cannot write the schedule of ${key}`, isOld ? 0 : 1);

const fileOf = (id) => join(root, 'schedule', `${id}.json`);
const own = () =>
  readdirSync(join(root, 'schedule'))
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => {
      try {
        return JSON.parse(readFileSync(join(root, 'schedule', name), 'utf8'));
      } catch {
        return [];
      }
    })
    .filter((entry) => entry.key === key && entry.chat === chat);

if (command === '--cron') {
  const at = option('--at');
  if (argument.startsWith('--')) refuse('a prompt is required', isOld ? 0 : 2);
  if (!/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/.test(at)) refuse('invalid --at');
  const id = randomBytes(4).toString('hex').toUpperCase();
  writeFileSync(`${fileOf(id)}.tmp`, JSON.stringify({ id, prompt: argument, schedule: at, key, chat }));
  renameSync(`${fileOf(id)}.tmp`, fileOf(id));
  while (existsSync(join(root, 'slow'))) await new Promise((resolve) => setTimeout(resolve, 50));
  answer({ id, prompt: argument, schedule: at, schedule_type: 'absolute' });
}
if (command === '--cron-list')
  answer({ schedules: own().map(({ id, prompt, schedule }) => ({ id, prompt, schedule })) });
const isWaiting = own().some(({ id }) => id === argument);
if (command === '--cron-remove') {
  if (!isWaiting) refuse('schedule not found');
  rmSync(fileOf(argument));
  answer({ id: argument });
}
if (command === '--cron-history') {
  const file = join(root, 'schedule_history', `${argument}.log`);
  if (!isWaiting && !existsSync(file)) refuse('schedule not found');
  const history = existsSync(file) ? [JSON.parse(readFileSync(file, 'utf8'))] : [];
  answer({ id: argument, count: history.length, history });
}
refuse(`unknown option ${command}`, 2);
