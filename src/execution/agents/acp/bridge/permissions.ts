import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { parse } from 'shell-quote';
import type { Permissions } from '../../../../platform/config/schema.ts';
import { isWithin, realPath } from '../../../sandbox/paths.ts';
import { READ_ONLY, withParts } from '../../permissions.ts';
import { changesFiles, commandOf, pathsOf } from '../calls.ts';
import type { Plan } from '../protocol.ts';

type Rights = Pick<Plan, 'permissions' | 'workspace' | 'writable' | 'allowed'>;

const SEPARATORS = ['&&', '||', ';', '|'];
/** These send output nowhere else, and would be taken for writes. */
const HARMLESS_REDIRECTION = /\s\d?>(&\d| ?\/dev\/null)(?=[\s;|&]|$)/g;

/** The `permissions` that the call needs, if the task's are not enough. */
export function lacking(call: ToolCallUpdate, rights: Rights): Permissions | null {
  const { permissions, workspace, writable, allowed } = rights;
  if (permissions === 'full') return null;
  if (call.kind === 'execute') return permissions === 'shell' || isAllowed(commandOf(call), allowed) ? null : 'shell';
  // A tool of no known kind is most often an MCP server's, and could do anything.
  if (!changesFiles(call)) return (call.kind ?? 'other') === 'other' ? 'full' : null;
  const folders = [workspace, ...writable, tmpdir()].map(realPath);
  const isInside = (path: string): boolean => folders.some((dir) => isWithin(realPath(resolve(workspace, path)), dir));
  return pathsOf(call).every(isInside) ? null : 'full';
}

/** Whether the line is an allowed command, or only joins allowed ones. */
function isAllowed(line: string, { commands, programs }: Rights['allowed']): boolean {
  if (commands.includes(line.trim())) return true;
  const prefixes = [...withParts(commands), ...programs, ...READ_ONLY].flatMap((prefix) => partsOf(prefix) ?? []);
  const startsWith = (words: string[], prefix: string[]): boolean =>
    prefix.length > 0 && prefix.every((word, index) => word === words[index]);
  return partsOf(line)?.every((words) => prefixes.some((prefix) => startsWith(words, prefix))) ?? false;
}

/** The words of each simple command. Null if the line does more than join such commands. */
function partsOf(line: string): string[][] | null {
  if (/[`\n#]|\$[({]/.test(line.trim())) return null;
  const parts: string[][] = [[]];
  for (const token of parse(line.replace(HARMLESS_REDIRECTION, ''), (name) => `$${name}`)) {
    if (typeof token === 'string') parts.at(-1)?.push(token);
    else if ('pattern' in token) parts.at(-1)?.push(token.pattern);
    else if ('op' in token && SEPARATORS.includes(token.op)) parts.push([]);
    else return null;
  }
  return parts;
}
