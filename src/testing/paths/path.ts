import type { Choice } from '../../verify/surroundings/choice.ts';

export interface PathStep {
  /** The choice in words. */
  label: string;
  choice: Choice;
  /** What the host then does unasked: it fires other timers that are due, or closes the run. */
  followUps: Choice[];
  /** A digest of the state that the step leads to. */
  fingerprint: string;
}

/** One way through a scenario, from the start of the run. It is plain data. */
export interface Path {
  /** Its scenario and its number there. */
  name: string;
  scenario: string;
  steps: PathStep[];
  /** The names of the transitions that it takes. */
  taken: string[];
}

/** The steps of a path, for an error message. */
export function listSteps(steps: Pick<PathStep, 'label'>[]): string {
  return steps.map(({ label }, position) => `  ${position}: ${label}`).join('\n');
}
