import { read, write } from '../../dist/testing.js';
import { range } from './figures.js';

/**
 * Scripted work that a team and a plain loop can both do. Each task needs the shared files, which an
 * agent reads unless its conversation holds them, and a file of its own. It then makes some edits.
 */

const LINE = 'export const value = compute(1, "some text that is long enough");\n';
const FILE_KB = 40;

export const textOf = (kb) => LINE.repeat(Math.round((kb * 1000) / LINE.length));

export function sharedFilesOf({ sharedKB = 0 }) {
  const sizes = range(Math.ceil(sharedKB / FILE_KB)).map((n) =>
    Math.min(FILE_KB, sharedKB - n * FILE_KB),
  );
  return Object.fromEntries(sizes.map((kb, n) => [`shared/${n}.js`, textOf(kb)]));
}

export const tasksOf = (work) => range(work.tasks).map((n) => `t${n}`);

export function filesOf(work) {
  const own = tasksOf(work).map((task) => [`src/${task}.js`, textOf(work.ownKB)]);
  return { ...sharedFilesOf(work), ...Object.fromEntries(own) };
}

function holdsShared(messages) {
  const blocks = messages.flatMap(({ content }) => content);
  return blocks.some(({ input }) => input?.path?.startsWith('shared/'));
}

/** The calls of each response on a task. The last of them go with whatever hands the task in. */
export function stepsOf(work, task, messages, runTests) {
  const shared = holdsShared(messages) ? [] : Object.keys(sharedFilesOf(work));
  const edits = range(work.edits).map((n) => [write(`out/${task}-${n}.js`, textOf(work.editKB))]);

  return [
    [...shared, `src/${task}.js`].map(read),
    ...edits.slice(0, -1),
    ...(work.testMs ? [[runTests]] : []),
    edits.at(-1),
  ];
}
