import { at, listed } from '../../../machines/shared/addresses.ts';
import { type Actor, all, find, noteOf, the } from '../../../machines/shared/select.ts';
import { isIn } from '../../../machines/shared/view.ts';
import type { World } from '../../kernel/world.ts';
import { anyOf, type Invariant } from './invariant.ts';

/** Every conflict of the surroundings is in the same file. */

type Task = Actor<'task'>;

const isWaiting = (task: Task) => isIn(task, 'in_progress.conflicted', 'integrating.deferred');
const isResolving = ({ context }: Task) => context.precedence === 'held';
const lineOf = (world: World) => all(world, 'task', listed.line);

/** Why the task at the head of a chain of waits might keep them waiting. */
function whyStuck(world: World, task: Task): string | false {
  const { id, owner } = task.context;
  if (isIn(task, 'integrating.queued', 'integrating.landing')) return false;
  if (!isResolving(task)) return `${id} resolves nothing`;
  if (!isIn(task, 'in_progress.working')) return false;

  if (isIn(find(world, at.teammate(owner ?? '')), 'WORK.listening')) {
    return `${owner} waits for an answer`;
  }
  const hasDeadline = [...world.timers.keys()].some(
    (timer) => timer.startsWith(`${at.task(id)} `) && timer.includes('timeToResolve'),
  );
  return !hasDeadline && `${id} has no deadline`;
}

export const conflictInvariants: Invariant[] = [
  {
    name: 'conflicts: a task waits only for one that must move on',
    state: ({ world }) =>
      anyOf(lineOf(world).filter(isWaiting), (waiter) => {
        const { id } = waiter.context;
        const seen = new Set<Task>();
        let head: Task | undefined = waiter;

        for (; head && isWaiting(head); head = find(world, at.task(head.context.behind ?? ''))) {
          if (seen.has(head)) return `${id} waits in a circle.`;
          seen.add(head);
        }
        const reason = head ? whyStuck(world, head) : 'no task is ahead';
        return reason && `${id} waits, but ${reason}.`;
      }),
  },

  {
    name: 'conflicts: one task at a time resolves a file, and no other merges it meanwhile',
    state({ world }) {
      const [first, second] = lineOf(world).filter(isResolving);
      if (!first) return false;

      const { id } = first.context;
      if (second) return `${id} and ${second.context.id} resolve the same file.`;

      return anyOf(the(world, 'merge-queue').context.batch, ({ task }) => {
        const rival = find(world, at.task(task));
        // One whose precedence has lapsed keeps its place, and one that was cancelled cannot land.
        const isNewcomer = isIn(rival, 'integrating') && rival?.context.precedence === null;
        const changesIt = noteOf(world, 'changedFiles', task)?.includes('file');
        return isNewcomer && changesIt && `${task} is being merged while ${id} resolves.`;
      });
    },
  },
];
