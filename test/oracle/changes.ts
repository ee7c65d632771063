import { quote } from 'shell-quote';
import type { Random } from '../support/random.ts';
import type { Project } from './project.ts';

/** What an agent does with one of the project's values. `check` runs the project's checks, as an agent would. */
export function changeOf(random: Random, project: Project, index: number, check: string): string {
  const [path] = project.value(index, 0);
  const set = (value: number) => `printf %s ${quote([project.value(index, value)[1]])} >${path}`;
  const [good, bad] = [2 * random.between(0, 4), 2 * random.between(0, 4) + 1];
  const { dependOn, editLibrary } = project;
  const changes = [
    set(good),
    `${set(good)}; ${check}`,
    set(bad),
    // Two of these fail together.
    set(50 + good),
    set(50 + good),
    // What was built before the last edit looks newer than that edit.
    `${set(good)}; ${check}; ${set(bad)}; touch -t 202001010000 ${path}`,
    `${set(bad)}; ${check}; ${set(good)}; touch -t 202001010000 ${path}`,
    `${check}; rm ${path}`,
    `git rm -q --cached ${path}; echo /${path} >>.gitignore`,
    ...(dependOn && editLibrary
      ? [dependOn(random.between(2, 4)), `${dependOn(3)}; ${editLibrary(2)}`, `${set(good)}; ${editLibrary(3)}`]
      : []),
  ];
  return `${random.pick(changes)}\necho changed >"$HEELER_TASK_ID.txt"`;
}
