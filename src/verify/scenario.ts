import type { BatchFile } from '../../machines/shared/batch-files.ts';
import type { Fault } from '../../machines/shared/model.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import type { View } from '../../machines/shared/view.ts';
import type { Command } from '../run/commands.ts';
import type { MemberInput, TaskInput } from '../tools/schemas.ts';
import type { Stray, Use } from './surroundings/choice.ts';
import type { Flaw } from './surroundings/workspace.ts';

export type GitTrouble = Flaw | 'empty' | 'lost' | 'conflict' | 'all conflict' | 'flake';

/** What may come of a catch-up or an undo. With `red`, the user's own commit fails a test. */
export type RequestTrouble = 'conflict' | 'clash' | 'red';

/**
 * A small run, and what may go wrong in it. Left alone, models do the sensible thing and effects
 * succeed, in every possible order. Each other choice is a disturbance.
 */
export interface Scenario {
  name: string;
  /** What can disturb this run, in words. */
  description: string;
  /** The most disturbances in one run. */
  disturbances: number;

  settings?: Partial<Settings>;
  tasks: TaskInput[];
  teammates: MemberInput[];
  /** By default the user names the tasks and the team. Otherwise the Lead has to ask for them. */
  staffedByLead?: boolean;
  /** Whether the run's check already fails on the commit that the run starts from. */
  startsRed?: boolean;
  /** The tools that a teammate's role is limited to, by role. */
  roles?: Record<string, string[]>;
  /** Makes the run a batch. */
  files?: BatchFile[];
  /** What a teammate calls before `complete_task`, in the same response. */
  work?: Use[];

  /** Other responses that an agent may give. One with no calls is prose. */
  mischief?(agent: string, view: View): Use[][];
  faults?: Fault['kind'][];
  commands?(view: View): Command[];
  /** A teammate that the user may add at any moment. */
  latecomer?: MemberInput;
  strays?(view: View): Stray[];
  git?: GitTrouble[];
  crashes?: boolean;
  requests?: RequestTrouble[];
  /** Whether the user may continue the run, with or without a request. */
  continues?: boolean;
}

export function boundsOf({ teammates, tasks, disturbances, description }: Scenario): string[] {
  return [
    `${teammates.length} ${teammates.length === 1 ? 'teammate' : 'teammates'}`,
    `${tasks.length} ${tasks.length === 1 ? 'task' : 'tasks'}`,
    `up to ${disturbances} of: ${description}`,
  ];
}
