import { at, LEAD, USER } from '../../../machines/shared/addresses.ts';
import { all, find, noteOf, settingsOf, the } from '../../../machines/shared/select.ts';
import { isIn } from '../../../machines/shared/view.ts';
import {
  baseOf,
  failuresAt,
  isGreen,
  passesOwnCheck,
  trueFailuresAt,
} from '../surroundings/workspace.ts';
import { anyOf, type Invariant } from './invariant.ts';
import { movesOf, noticesOf } from './observe.ts';

/** What "checked" means. Each reads the truth about a commit from its name. */
export const verdictInvariants: Invariant[] = [
  {
    name: 'guarantees 23 and 25: the verdict is that of a fresh clone, with the tests of the base',
    step: (step) =>
      anyOf(noticesOf(step, 'run_finished'), ({ outcome, verified }) => {
        const { world, ref } = step.after;
        const old = trueFailuresAt(the(world, 'run').context.base);
        const added = trueFailuresAt(ref).filter((test) => !old.includes(test));

        if (verified && !isGreen(ref)) return `${ref} is called verified, and fails.`;
        return outcome === 'inherited' && added.length > 0 && `${added} is not inherited.`;
      }),
  },

  {
    name: 'guarantee 24: no merge adds a failing test, if the check names its failures',
    step({ before, after }) {
      if (before.world.seq === 0 || after.ref === before.ref) return false;

      const seenAt = (commit: string) => failuresAt(commit, 'hangs', 'weakens a test');
      const old = [...seenAt(before.ref), ...seenAt(baseOf(after.ref))];
      const added = seenAt(after.ref).filter((test) => !old.includes(test));
      const { passed = true, tests } = noteOf(before.world, 'standing', 'base') ?? {};
      const isExcused = !passed && !tests;
      return added.length > 0 && !isExcused && `The branch went red at ${after.ref}.`;
    },
  },

  {
    name: 'guarantee 24: an author is blamed only after a check from scratch',
    step: (step) =>
      anyOf(movesOf(step, 'task'), ({ address, event, before }) => {
        const effect = step.before.world.effects.get(at.mergeQueue)?.effect;
        const tries = find<'task'>(step.after.world, address)?.context.failedTries ?? 0;
        const isBlamed = event === 'REJECTED' && tries > (before?.context.failedTries ?? 0);
        const { choice } = step.move;
        const isByTheQueue = choice.type === 'end' && choice.address === at.mergeQueue;
        if (!isBlamed || !isByTheQueue || effect?.kind !== 'merge.check') return false;

        const { commit, fromScratch, tasks } = effect;
        const isSound = isGreen(commit) && passesOwnCheck(commit, before?.context.id ?? '');
        const isFirstLook = isIn(the(step.before.world, 'merge-queue'), 'checking');
        const isAFlake = isSound && isFirstLook && choice.as === 'red';
        return (
          (!fromScratch || isAFlake || tasks?.length !== 1) && `${address} is blamed for ${commit}.`
        );
      }),
  },

  {
    name: 'guarantee 27: a run is done only if each failure that was cancelled has a replacement',
    step: (step) =>
      anyOf(noticesOf(step, 'run_finished'), ({ outcome }) => {
        const { world } = step.after;
        if (outcome !== 'done' && outcome !== 'inherited') return false;

        return anyOf(all(world, 'task'), (task) => {
          const { id, fate, retries } = task.context;
          const wasDropped = isIn(task, 'cancelled') && (fate === 'fail' || retries > 0);
          return (
            wasDropped &&
            !noteOf(world, 'incoming', id)?.superseded &&
            !noteOf(world, 'replacedBy', id) &&
            `${id} failed, and nothing replaces it.`
          );
        });
      }),
  },

  {
    name: 'a hand-in waits for a failed call and for an unread message',
    step: (step) =>
      anyOf(noticesOf(step, 'task_submitted'), ({ from }) => {
        const isUnread = step.before.world
          .inbox(from)
          .letters.some(
            ({ type, from: sender }) => type === 'message' && [USER, LEAD].includes(sender),
          );
        const hasFailed = noticesOf(step, 'call_denied')?.some((denial) => denial.from === from);
        return (isUnread || hasFailed) && `${from} handed in too soon.`;
      }),
  },

  {
    name: 'with --review, the reviewer sees the final commit',
    step(step) {
      const { world, ref } = step.after;
      const { base, ending } = the(world, 'run').context;
      const isDue = settingsOf(world).review && ref !== base && ending === 'over';
      const endsByItself = movesOf(step, 'run').some(
        ({ event, path }) => event === 'SETTLED' && path === 'closing.dismissing',
      );
      return (
        isDue &&
        endsByItself &&
        noteOf(world, 'review')?.commit !== ref &&
        `Nobody reviewed ${ref}.`
      );
    },
  },
];
