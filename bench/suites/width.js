import { call, complete, read, write } from '../../dist/testing.js';
import { range } from '../support/figures.js';
import { commands, printGrowth } from '../support/growth.js';
import { withScriptedRun } from '../support/scripted-run.js';

const members = (count) => range(count).map((n) => ({ name: `m${n}`, fresh_context: true }));
const tasksOf = (count, fields) =>
  Object.fromEntries(range(count).map((n) => [`t${n}`, fields(n)]));
const adds = ({ task }) => [write(`${task}.txt`, 'x\n'), complete()];

function roster(count) {
  const team = {
    members: members(count),
    tasks: tasksOf(2 * count, () => ({ script: [read('README.md'), adds] })),
  };

  return withScriptedRun({ team, flags: ['--check=true'] }, async ({ ms, partitur }) => ({
    '`run`': ms,
    ...(await commands(partitur, ['status', 'clean'])),
  }));
}

function repository(count) {
  const files = Object.fromEntries(
    range(count).map((n) => [`src/d${n % 200}/f${n}.js`, `export const n = ${n};\n`]),
  );
  const script = [
    [call('glob', { pattern: 'src/d7/*' }), call('grep', { pattern: 'n = 4242;' })],
    adds,
  ];
  const team = { members: members(3), tasks: tasksOf(6, () => ({ script })) };

  return withScriptedRun({ team, files, flags: ['--check=true'] }, async ({ ms, partitur }) => ({
    '`run`': ms,
    ...(await commands(partitur, [
      'diff',
      'doctor',
      'batch --dry-run --each src/d7/* Migrate.',
      'export ../run.partitur',
      'land',
      'clean',
    ])),
  }));
}

export default function width() {
  return printGrowth([
    { unit: 'members, two merges each', usual: 8, measure: roster },
    { unit: 'files', usual: 5_000, measure: repository },
  ]);
}
