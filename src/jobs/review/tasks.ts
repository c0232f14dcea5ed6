import { UsageError } from '../../../machines/shared/errors.ts';
import { changeOutline, REVIEWING, roomForDiff } from '../../model/prompts/reviewer.ts';
import type { Reviewable } from '../../workspace/git/reviewable.ts';
import type { Handout } from '../job.ts';
import { slugger } from '../slugs.ts';
import { ALONE } from '../wording.ts';
import { PART_CHARACTERS, splitDiff } from './parts.ts';
import type { Range } from './range.ts';

export const CONCERNS = new Map([
  [
    'correctness',
    'wrong results, unhandled cases and errors, races, and callers that the change breaks',
  ],
  [
    'security',
    'injection, missing authorisation, leaked secrets, and unsafe handling of outside data',
  ],
  [
    'performance',
    'work or memory that grows faster than its input, needless I/O, and blocking calls',
  ],
  ['tests', 'changed behaviour that no test covers, tests that cannot fail, and weakened tests'],
]);

/** The run's first record holds every assignment. This many are some 80 MB, and 20 million tokens. */
const MOST_TASKS = 1_000;

/** Shared among the roles, each of which gets at least one. */
const TEAMMATES = 8;

interface Request extends Range {
  change: Reviewable;
  roles: string[];
  focus: string | undefined;
  /** The smallest context window among the reviewers' models, in tokens. */
  window: number;
}

/** One task for each role and each part of the diff, and the teammates to do them. */
export function handOut({ base, head, change, roles, focus, window }: Request) {
  const parts = splitDiff(change.patches, Math.min(PART_CHARACTERS, roomForDiff(window)));
  if (parts.length * roles.length > MOST_TASKS) {
    throw new UsageError(
      `The diff comes to ${parts.length} parts for each reviewer, and a review takes ${MOST_TASKS} in all. Review fewer commits at a time, or name fewer reviewers.`,
    );
  }

  const outline = changeOutline(`${base}..${head}`, change);
  const [taskId, memberName] = [slugger(), slugger()];
  const perRole = Math.min(parts.length, Math.ceil(TEAMMATES / roles.length));

  const tasksOf = (role: string) =>
    parts.map(({ diff }, position) => {
      const concern = CONCERNS.get(role);
      const part = parts.length > 1 && `part ${position + 1} of ${parts.length}`;
      const description = [
        concern ? `Review the change for ${concern}.` : 'Review the change as your role describes.',
        focus && `The user adds: ${focus}`,
        outline,
        part && `Yours is ${part} of the diff. Report on it alone: the others are reviewed too.`,
        `The diff:\n${diff}`,
      ];

      return {
        id: taskId(role),
        subject: `Review: ${role}${part ? `, ${part}` : ''}`,
        description: description.filter(Boolean).join('\n\n'),
        role,
        read_only: true,
      };
    });
  const byRole = roles.map(tasksOf);

  const handout: Handout = {
    parts: parts.map(({ shares }) => shares),
    leftOut: change.leftOut,
    reviewers: byRole.map((tasks) => {
      const ids = tasks.map(({ id }) => id);
      return { name: ids[0] ?? '', tasks: ids };
    }),
  };
  const teammates = roles.flatMap((role) =>
    Array.from({ length: perRole }, () => ({
      name: memberName(role),
      role,
      read_only: true,
      fresh_context: true,
      prompt: `${REVIEWING} ${ALONE}`,
    })),
  );
  return { handout, tasks: byRole.flat(), teammates };
}
