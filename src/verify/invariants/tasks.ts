import { at, LEAD } from '../../../machines/shared/addresses.ts';
import { leadsTo } from '../../../machines/shared/graph.ts';
import { type Actor, all, find, settingsOf, the } from '../../../machines/shared/select.ts';
import { isIn } from '../../../machines/shared/view.ts';
import { isGreen, passesOwnCheck, tasksIn } from '../surroundings/workspace.ts';
import { anyOf, type Invariant } from './invariant.ts';
import { changesSomething, fits, movesOf, noticesOf, TOOLS, turnOf } from './observe.ts';

/** Said by exclusion, so that a task is also held in a state that a protocol adds. */
function isHeld(task: Actor<'task'>): boolean {
  const isLetGo = isIn(
    task,
    'blocked',
    'pending',
    'completed',
    'unchanged',
    'undoing',
    'failed',
    'skipped',
    'cancelled',
  );
  return !isLetGo && task.context.owner !== null;
}

export const taskInvariants: Invariant[] = [
  {
    name: 'guarantee 8: a claim needs completed prerequisites and a fitting claimant',
    step: (step) =>
      anyOf(noticesOf(step, 'task_started'), ({ from, task: id = '' }) => {
        const { world } = step.after;
        const task = find(world, at.task(id))?.context;
        const claimant = find(world, at.teammate(from))?.context;
        if (!task || !claimant || !fits(task, claimant)) return `${from} does not fit ${id}.`;

        const open = task.blockedBy.find(
          (other) => !isIn(world.actor(at.task(other)), 'completed'),
        );
        return open && `${id} started before ${open} was completed.`;
      }),
  },

  {
    name: 'guarantee 8: a task has one owner, and an owner one task',
    state({ world }) {
      const held = all(world, 'task').filter((task) => isHeld(task) && !task.context.ownerLeft);

      return anyOf(all(world, 'teammate'), ({ context: { name, task } }) => {
        const owned = held.filter(({ context }) => context.owner === name);
        const ids = owned.map(({ context }) => context.id).join(' and ');
        return (
          ids !== (task ?? '') &&
          `${name} works on ${task ?? 'nothing'}, but owns ${ids || 'nothing'}.`
        );
      });
    },
  },

  {
    name: 'guarantee 8: prerequisites exist and form no cycle',
    step(step) {
      if (step.move.said?.by !== LEAD) return false;

      const { world } = step.after;
      const blockersOf = (id: string) => find(world, at.task(id))?.context.blockedBy ?? [];
      return anyOf(all(world, 'task'), ({ context: { id, blockedBy } }) => {
        if (leadsTo(blockedBy, id, blockersOf)) return `${id} waits for itself.`;
        return (
          blockedBy.some((other) => !world.actor(at.task(other))) && `${id} waits for no task.`
        );
      });
    },
  },

  {
    name: 'guarantee 8: only its owner hands a task in or gives it up',
    step: (step) =>
      anyOf(movesOf(step, 'task'), ({ address, event, before }) => {
        const speaker = step.move.said?.by;
        const isOthers = speaker !== undefined && speaker !== before?.context.owner;

        // A decision can let the rest of the owner's batch run, so that alone proves nothing.
        const isDecision = step.commit.notices?.some(({ type }) => type === 'approval_decided');
        const isEnded = event === 'COMPLETE' || event === 'FAIL';
        return isEnded && isOthers && !isDecision && `${speaker} ended ${address}.`;
      }),
  },

  {
    name: 'guarantees 9 and 10: a workspace tool runs only inside a current lease',
    state: ({ world }) =>
      anyOf(world.effects, ([address, { effect }]) => {
        if (effect.kind !== 'tool.run' || TOOLS.get(effect.name)?.effect === 'query') return false;

        const { agent, name, place } = effect;
        if (!place) return `${agent} runs ${name} with no workspace.`;
        if ('tip' in place) return changesSomething(name) && `${agent} runs ${name} with no lease.`;

        const task = find(world, at.task(place.lease.task));
        const member = changesSomething(name)
          ? agent
          : find<'call'>(world, address)?.context.member;
        const isCurrent =
          isIn(task, 'in_progress.working') &&
          task?.context.owner === member &&
          task?.context.attempt === place.lease.attempt;
        return !isCurrent && `${agent} runs ${name} under a lease that is over, or not its own.`;
      }),
  },

  {
    name: 'guarantee 11: the board and the branch agree',
    state({ world, ref, inherited }) {
      const landed = tasksIn(ref);

      return anyOf(all(world, 'task'), (task) => {
        const { id, readOnly } = task.context;
        // Its revert may have landed just before a crash.
        if (inherited.includes(id) || isIn(task, 'undoing')) return false;

        const times = landed.filter((other) => other === id).length;

        if (isIn(task, 'completed', 'unchanged')) {
          return (
            times !== Number(!readOnly) && `${id} is completed, and ${times} times on the branch.`
          );
        }
        return (
          times > 0 && !isIn(task, 'integrating.landing') && `${id} landed, but is not completed.`
        );
      });
    },
  },

  {
    name: 'guarantee 11: the branch moves only forwards, to a tree that passes its checks',
    step({ before, after }) {
      if (before.world.seq === 0 || after.ref === before.ref) return false;

      const landed = tasksIn(after.ref);
      const mustStay = (id: string) => !isIn(before.world.actor(at.task(id)), 'undoing');
      return (
        anyOf(
          tasksIn(before.ref).filter(mustStay),
          (id) => !landed.includes(id) && `${id} fell off the branch.`,
        ) ||
        anyOf(
          landed,
          (id) => !passesOwnCheck(after.ref, id) && `${id} landed, but fails its check.`,
        )
      );
    },
  },

  {
    name: 'guarantee 11: a landing starts from where the branch is',
    state: ({ world, ref }) =>
      anyOf(world.effects.values(), ({ effect }) => {
        const startsElsewhere =
          effect.kind === 'merge.land' && ![effect.old, effect.next].includes(ref);
        return startsElsewhere && `The branch is at ${ref}, and is to move from ${effect.old}.`;
      }),
  },

  {
    name: 'guarantee 11: unresolved or lost work is never merged',
    state: ({ world }) =>
      anyOf(all(world, 'task'), (task) => {
        const isEmpty = isIn(task, 'integrating.queued') && task.context.commit === null;
        return isEmpty && `${task.context.id} is in the merge queue with no commit.`;
      }),
  },

  {
    name: 'guarantee 12: a task in progress has an owner at work',
    state: ({ world }) =>
      anyOf(all(world, 'task'), (task) => {
        const { id, owner } = task.context;
        if (!isIn(task, 'in_progress')) return false;

        const teammate = world.actor(at.member(owner ?? ''));
        const isSilent =
          isIn(teammate, 'WORK.working') && isIn(turnOf(world, owner ?? ''), 'resting');
        return (!isIn(teammate, 'WORK') || isSilent) && `${id} is stranded with ${owner}.`;
      }),
  },

  {
    name: 'guarantee 12: a task fails after its last try, and is retried at most twice',
    state: ({ world }) =>
      anyOf(all(world, 'task'), (task) => {
        const { id, failedTries, retries } = task.context;
        if (retries > 2) return `${id} was retried ${retries} times.`;

        const isSpent = failedTries >= settingsOf(world).taskTries;
        return isSpent && isIn(task, 'in_progress') && `${id} goes on after its last try.`;
      }),
  },

  {
    name: 'guarantee 12: a run does not end by itself while a task is in hand',
    step: (step) =>
      anyOf(movesOf(step, 'run'), ({ event, path }) => {
        const { world } = step.after;
        const isOver = path.startsWith('closing') && the(world, 'run').context.ending === 'over';
        if (event !== 'SETTLED' || !isOver) return false;

        const held = all(world, 'task').find(isHeld);
        return held && `The run ended while ${held.context.id} was in hand.`;
      }),
  },

  {
    name: 'guarantee 22: a run is done only if all its tasks are, on a green branch',
    step: (step) =>
      anyOf(noticesOf(step, 'run_finished'), ({ outcome, verified }) => {
        const { world, ref } = step.after;
        const { tip, tipCheck } = the(world, 'merge-queue').context;
        const isChecked = tip === ref && tipCheck !== null && isGreen(ref);
        const needsACheck = verified || (outcome === 'done' && settingsOf(world).check !== null);
        if (needsACheck && !isChecked) return `No check passed on ${ref}.`;

        const open = all(world, 'task').find(
          (task) => !isIn(task, 'completed', 'unchanged', 'cancelled'),
        );
        return outcome === 'done' && open && `The run is done, but ${open.context.id} is not.`;
      }),
  },
];
