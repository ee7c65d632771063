import { readdirSync, statSync } from 'node:fs';
import { LANDLOCK, landlock } from './landlock.ts';
import { ordered, type Rule, ruleAt } from './rules.ts';

/** The programs that confine a run on this machine. */
export interface Tools {
  bwrap: string;
  landlock: { perl: string; version: number } | null;
}

export interface Sandbox {
  /** Ordered, and only for paths that exist. */
  rules: Rule[];
  /**
   * A hard link cannot cross two mounts. So this folder is mounted once, for all the writable paths in it, and Landlock
   * guards the rest of it.
   */
  oneMount: string | null;
  cwd: string;
  /** Files to show inside, by the path at which they appear. */
  extraFiles: Record<string, string>;
  /** The targets of symbolic links to make in hidden folders, by their paths. */
  links: Record<string, string>;
}

/** Each sandbox has its own, in memory. */
export const PRIVATE_FOLDER = '/dev/heeler-private';

/** Root still acts as root on what it may write. It cannot mount, trace or load anything. */
const KEPT_BY_ROOT = ['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'SETGID', 'SETUID', 'NET_BIND_SERVICE'];
/** Tests may need a GPU or a virtual machine. */
const KEPT_DEVICES = /^(dri|dxg|kfd|kvm|nvidia.*)$/;

/** The words to put before a command. It stays in its process group, so that the keeper can pause it. */
export function bubblewrap(tools: Tools, sandbox: Sandbox): string[] {
  // With process ids of its own, each run would have the same ones, and names such as /tmp/build.$$ would collide.
  const sharesPids = (tools.landlock?.version ?? 0) >= LANDLOCK.signals;
  const writable = sandbox.rules.filter(isWritable).map(({ path }) => path);
  const inner =
    tools.landlock && (sharesPids || sandbox.oneMount)
      ? landlock(tools.landlock.perl, sandbox.oneMount ? ['/dev', '/proc', ...writable] : null, sharesPids)
      : [];
  return [
    tools.bwrap,
    ...(process.getuid?.() === 0
      ? ['--cap-drop', 'ALL', ...KEPT_BY_ROOT.flatMap((name) => ['--cap-add', `CAP_${name}`])]
      : ['--unshare-user']),
    ...(sharesPids ? [] : ['--unshare-pid']),
    ...mounts(sandbox),
    ...['--chdir', sandbox.cwd],
    // Else Perl complains of a locale that is not installed.
    ...(inner.length > 0 ? ['--setenv', 'PERL_BADLANG', '0'] : []),
    '--',
    ...inner,
  ];
}

function isWritable({ access }: Rule): boolean {
  return access === 'write' || access === 'private';
}

function mounts({ rules, oneMount, extraFiles, links }: Sandbox): string[] {
  const wanted = oneMount ? ordered([{ path: oneMount, access: 'write' }, ...rules]) : rules;
  const root = wanted.find(({ path }) => path === '/') ?? { path: '/', access: 'read' };
  const made: Rule[] = [root];
  for (const rule of wanted) {
    // A mount that changes nothing would only cut hard links.
    if (rule.access === 'private' || ruleAt(made, rule.path)?.access !== rule.access) made.push(rule);
  }
  const devices = readdirSync('/dev').filter((name) => KEPT_DEVICES.test(name));
  return [
    ...mount(root),
    ...['--dev', '/dev', '--dir', PRIVATE_FOLDER, '--proc', '/proc'],
    ...devices.flatMap((name) => ['--dev-bind', `/dev/${name}`, `/dev/${name}`]),
    ...made.slice(1).flatMap(mount),
    ...Object.entries(extraFiles).flatMap(([inside, file]) => ['--ro-bind', file, inside]),
    ...Object.entries(links).flatMap(([path, target]) => ['--symlink', target, path]),
    // Last, because the mounts inside a hidden folder need their mount points made.
    ...made.filter(isHiddenFolder).flatMap(({ path }) => ['--remount-ro', path]),
  ];
}

function mount(rule: Rule): string[] {
  const { path, access } = rule;
  if (access === 'private' || isHiddenFolder(rule)) return ['--tmpfs', path];
  if (access === 'hidden') return ['--ro-bind', '/dev/null', path];
  // It may have been deleted since it was listed.
  if (access === 'read') return ['--ro-bind-try', path, path];
  return [path.startsWith('/dev/') ? '--dev-bind' : '--bind', path, path];
}

function isHiddenFolder({ path, access }: Rule): boolean {
  return access === 'hidden' && statSync(path).isDirectory();
}
