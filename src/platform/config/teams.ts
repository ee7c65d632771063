import type { Config } from './schema.ts';

/** A team's name without its letter case and its ending, since scripts write both `dev1` and `dev1-team`. */
export function stemOf(team: string): string {
  return team.toLowerCase().replace(/-(team|direct)$/, '');
}

/** The team in the settings that the name means, if it means exactly one. */
export function configuredTeam({ teams }: Config, name: string | undefined): string | undefined {
  if (name === undefined || Object.hasOwn(teams, name)) return name;
  const matches = Object.keys(teams).filter((team) => stemOf(team) === stemOf(name));
  return matches.length === 1 ? matches[0] : undefined;
}
