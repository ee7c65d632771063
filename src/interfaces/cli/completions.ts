import type { Argument, Command, Option } from 'commander';
import { oneLine } from '../../core/text/format.ts';
import { connect } from './session.ts';

/** A key press must not wait for a daemon that is frozen. */
const TIMEOUT_MS = 500;

/**
 * Each asks `heeler complete` with the words so far, which it never evaluates, and gets a line for each candidate:
 * its text, a tab and its description. With no candidate, the shell offers files.
 */
export const SCRIPTS = {
  bash: `_heeler() {
  local word rest
  COMPREPLY=()
  while IFS=$'\\t' read -r word rest; do
    printf -v word %q "$word"
    COMPREPLY+=("$word")
  done < <(heeler complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _heeler heeler`,
  zsh: `_heeler() {
  local -a found
  found=(\${(f)"$(heeler complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  found=("\${(@)\${(@)found//:/\\\\:}/$'\\t'/:}")
  _describe heeler found || _files
}
compdef _heeler heeler`,
  fish: `function __heeler
  set -l word (commandline -ct)
  heeler complete -- (commandline -opc)[2..] "$word" 2>/dev/null; or __fish_complete_path "$word"
end
complete -c heeler -f -a '(__heeler)'`,
};

type Candidate = [text: string, description: string];

/** The candidates for the last of the words, which is the one being typed. */
export async function complete(program: Command, words: string[]): Promise<Candidate[]> {
  const typed = words.at(-1) ?? '';
  return (await candidates(program, words.slice(0, -1), typed)).filter(([text]) => text.startsWith(typed));
}

async function candidates(program: Command, [name, ...earlier]: string[], typed: string): Promise<Candidate[]> {
  const help = program.createHelp();
  if (name === undefined || name === 'help')
    return help.visibleCommands(program).map((command) => [command.name(), command.description()]);
  const command = program.commands.find((known) => known.name() === name);
  if (!command) return [];
  const valued = (word?: string): Option | undefined =>
    command.options.find(({ long, required }) => required && long === word);
  const option = valued(earlier.at(-1));
  if (option) return valuesOf(option);
  if (typed.startsWith('-'))
    return help.visibleOptions(command).map(({ long, description }) => [long ?? '', description]);
  const position = earlier.filter((word, index) => !word.startsWith('-') && !valued(earlier[index - 1])).length;
  const all = command.registeredArguments;
  const argument = all[position] ?? all.find(({ variadic }) => variadic);
  return argument ? valuesOf(argument) : [];
}

/** It asks a daemon that is running, and starts none. */
async function valuesOf(place: Argument | Option): Promise<Candidate[]> {
  const [name, client] = [place.name(), connect()];
  if (place.argChoices) return place.argChoices.map((choice) => [choice, '']);
  if (name === 'agent' || name === 'team') {
    const status = await client.callIfRunning('status', {}, TIMEOUT_MS);
    return status?.[`${name}s`].map((known) => [known.name, '']) ?? [];
  }
  if (!['id', 'ids', 'more', 'after'].includes(name) || ('long' in place && name === 'id')) return [];
  const tasks = await client.callIfRunning('browse', { limit: 200 }, TIMEOUT_MS);
  return tasks?.map(({ id, state, title }) => [id, oneLine(`${state}: ${title}`, 60)]) ?? [];
}
