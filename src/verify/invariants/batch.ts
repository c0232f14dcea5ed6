import { at } from '../../../machines/shared/addresses.ts';
import { noteOf } from '../../../machines/shared/select.ts';
import { isIn, type View } from '../../../machines/shared/view.ts';
import { authorsOf } from '../surroundings/batch.ts';
import { anyOf, type Invariant } from './invariant.ts';
import { noticesOf } from './observe.ts';

function tasksOf(view: View): string[] {
  return (noteOf(view, 'batchFiles') ?? []).flatMap(({ task }) => task ?? []);
}

/** A done file is done. Each reads the truth about a commit from its name. */
export const batchInvariants: Invariant[] = [
  {
    name: 'a batch: a task is completed if it changed its file, and unchanged if it changed nothing',
    state: ({ world, ref }) =>
      anyOf(tasksOf(world), (id) => {
        if (authorsOf(ref, 'misses its file').includes(id)) return `${id} landed without its file.`;

        const task = world.actor(at.task(id));
        const isEmpty = authorsOf(ref, 'needs no change').includes(id);
        return (
          isIn(task, isEmpty ? 'completed' : 'unchanged') &&
          `${id} changed ${isEmpty ? 'nothing, and is completed' : 'its file, and is unchanged'}.`
        );
      }),
  },

  {
    name: 'a batch: no merge changes a done file so that its check fails',
    step({ before: { world, ref }, after }) {
      const earlier = authorsOf(ref, 'breaks their files');
      const author = authorsOf(after.ref, 'breaks their files').find((id) => !earlier.includes(id));

      return anyOf(
        author ? tasksOf(world) : [],
        (id) =>
          isIn(world.actor(at.task(id)), 'completed', 'unchanged') && `${author} broke ${id}.`,
      );
    },
  },

  {
    name: 'a batch: it is done only if every task check holds on the final commit',
    step: (step) =>
      anyOf(noticesOf(step, 'run_finished'), ({ outcome }) => {
        const { world, ref } = step.after;
        const authors = authorsOf(ref, 'breaks their checks');
        const broken = tasksOf(world).find((id) => authors.some((author) => author !== id));

        return outcome === 'done' && broken && `The check of ${broken} fails on ${ref}.`;
      }),
  },
];
