import { at, USER } from '../../../machines/shared/addresses.ts';
import { all, runIs, the } from '../../../machines/shared/select.ts';
import { isIn } from '../../../machines/shared/view.ts';
import { isModelEffect } from '../surroundings/model.ts';
import { isProgramEffect } from '../surroundings/program.ts';
import { baseOf, tasksIn } from '../surroundings/workspace.ts';
import { anyOf, type Invariant } from './invariant.ts';
import { movesOf, noticesOf } from './observe.ts';

/** Reopening, catching up and undoing. */
export const followUpInvariants: Invariant[] = [
  {
    name: 'only the user reopens a run, has it catch up or undoes a task',
    step({ before, move, after, commit }) {
      const wasFinished = before.world.seq > 0 && runIs(before.world, 'finished');
      if (wasFinished && commit.moves && move.choice.type !== 'continue')
        return 'A finished run went on by itself.';

      const speaker = move.said?.by;
      if (speaker === undefined || speaker === USER) return false;

      const asks = ({ world }: typeof before) => {
        const { catchUp, request } = the(world, 'merge-queue').context;
        return Boolean(catchUp) || request?.kind === 'catch-up';
      };
      if (asks(after) && !asks(before)) return `${speaker} asked for a catch-up.`;
      return anyOf(
        commit.moves,
        ([task, event]) => event === 'UNDO' && `${speaker} undid ${task}.`,
      );
    },
  },

  {
    name: 'a run that is continued calls no model before it has caught up',
    step: ({ after, commit }) =>
      runIs(after.world, 'reopening') &&
      anyOf(
        Object.entries(commit.effects ?? {}),
        ([address, pending]) =>
          pending &&
          (isModelEffect(pending.effect) || isProgramEffect(pending.effect)) &&
          `${address} calls the model too soon.`,
      ),
  },

  {
    name: "the run's base is the user's latest commit on the branch",
    state({ world, ref }) {
      const queue = the(world, 'merge-queue');
      const { base } = the(world, 'run').context;
      const isNamed = ref.startsWith('base') && !isIn(queue, 'landing');

      if (!isNamed || baseOf(ref) === base) return false;
      return `The branch is at ${ref}, and the run takes ${base} for its base.`;
    },
  },

  {
    name: 'a run does not finish while a catch-up or an undo is open',
    step: (step) =>
      anyOf(noticesOf(step, 'run_finished'), () => {
        const { world } = step.after;
        const { catchUp, request } = the(world, 'merge-queue').context;
        const isOpen = catchUp || request || all(world, 'task').some((one) => isIn(one, 'undoing'));
        return isOpen && 'The run finished with a request of the user unanswered.';
      }),
  },

  {
    name: 'a task that is undone is off the branch, and no unfinished task builds on it',
    step: (step) =>
      anyOf(movesOf(step, 'task'), ({ event, before }) => {
        const { world, ref } = step.after;
        const id = before?.context.id ?? '';
        if (event === 'UNDONE') return tasksIn(ref).includes(id) && `${id} is still on the branch.`;
        if (event !== 'UNDO') return false;

        return anyOf(all(world, 'task'), ({ context: { id: other, blockedBy } }) => {
          const isOver = isIn(world.actor(at.task(other)), 'completed', 'undoing', 'cancelled');
          return blockedBy.includes(id) && !isOver && `${other} still needs ${id}.`;
        });
      }),
  },
];
