import type { BatchFile } from '../../../machines/shared/batch-files.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import type { Choice, End } from '../../verify/surroundings/choice.ts';

/**
 * A choice as a script states it. An end stands for that of any effect whose name starts with these
 * words, and a wait lasts until the next deadline.
 */
export type ScriptedChoice =
  | Exclude<Choice, { type: 'start' | 'close' | 'end' | 'wait' }>
  | Omit<End, 'address'>
  | { type: 'wait' };

/** Choices that are made in this order. Of a nested list, one is made. */
export type Thread = (ScriptedChoice | ScriptedChoice[])[];

/** A bounded piece of a run. Every interleaving of its threads is explored. */
export interface ScriptedScenario {
  settings?: Partial<Settings>;
  /** The tools that a teammate's role is limited to, by role. */
  roles?: Record<string, string[]>;
  /** Makes the run a batch. */
  files?: BatchFile[];
  /** Whether the run's check fails, in one named test, before any work. */
  startsRed?: boolean;
  /** Played first. */
  given?: Thread;
  threads: Thread[];
  /** Built-in effects that take a while, so that other choices overtake them. The rest end at once. */
  slow?: string[];
  /** How often on one path the work that a protocol adds may go wrong or be overtaken. By default, once. */
  disturbances?: number;
}

export function threadsOf({ given = [], threads }: ScriptedScenario): Thread[] {
  return [given, ...threads];
}

export function scriptOf(scenario: ScriptedScenario): ScriptedChoice[] {
  return threadsOf(scenario).flat(2);
}
