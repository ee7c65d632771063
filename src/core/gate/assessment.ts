export const PROOFS = ['shown', 'not_shown', 'not_applicable'] as const;
export const CLEARERS = ['changes_tests', 'reviewer'] as const;

/** What speaks for and against work beyond its checks' passing. */
export interface Assessment {
  /** Null until the checks have passed. */
  proof: Proof | null;
  doubts: Doubt[];
  /** The trials that were due and could not be made, each with the reason. */
  untried: string[];
}

/** Whether a test fails without the work, and passes with it. */
export interface Proof {
  kind: (typeof PROOFS)[number];
  detail: string;
  /** Without the work, the test does not get as far as its assertions. */
  onlyFailsToLoad?: boolean;
}

/** A reason for which work that passes may still be wrong. */
export interface Doubt {
  text: string;
  /** Lines of tests and of their output. */
  detail?: string;
  /** It is a change to what tests expect, which the task may have asked for. Only such a doubt can be cleared without a person. */
  isExpectation?: boolean;
  clearedBy?: (typeof CLEARERS)[number];
}

/** What the work has changed, sorted into code and yardstick. The yardstick is all that judges the code. */
export interface Survey {
  changesCode: boolean;
  /** Among the changes that can affect an old test are settings or scripts. */
  changesSettings: boolean;
  /** The work's code with the base's yardstick. Null if no change can affect an old test. */
  oldTests: Mix | null;
  /** The base's code with the work's yardstick. Null if no test has changed, and there is no goal. */
  oldCode: Mix | null;
  /** For work in place: a commit of the files as they are. */
  copy: string | null;
  edits: TestEdit[];
  /** The work may keep tests from running without a change to any of them. */
  mayLoseTests: boolean;
  /** Files that have gained an exit with status 0, and are no program's entry. */
  exits: string[];
  /** The keys of the checks that run a known test runner. */
  runners: string[];
  /** Changes to how tests are chosen and run. They are doubts unless the trials show that no test was lost. */
  suspicions: Doubt[];
}

export interface Mix {
  commit: string;
  /** The test files in which it differs from the work, if it differs in nothing else that could matter. */
  only?: string[];
}

/** The lines that an old test, or another part of the yardstick, has lost and gained. */
export interface TestEdit {
  path: string;
  test: string | null;
  before: string[];
  after: string[];
}

export function openDoubts({ doubts }: Assessment): Doubt[] {
  return doubts.filter(({ clearedBy }) => !clearedBy);
}

export function clearExpectations(assessment: Assessment, by: Doubt['clearedBy']): void {
  for (const doubt of openDoubts(assessment)) if (doubt.isExpectation) doubt.clearedBy = by;
}

export function noAssessment(): Assessment {
  return { proof: null, doubts: [], untried: [] };
}

export const NO_CHANGES: Survey = {
  changesCode: false,
  changesSettings: false,
  oldTests: null,
  oldCode: null,
  copy: null,
  edits: [],
  mayLoseTests: false,
  exits: [],
  runners: [],
  suspicions: [],
};
