import { openRun } from '../../dist/index.js';
import { call, complete, read, write } from '../../dist/testing.js';
import { printTable, range, rounded } from '../support/figures.js';
import { withScriptedRun } from '../support/scripted-run.js';

const members = (count) => range(count).map((n) => ({ name: `m${n}`, fresh_context: true }));
const tasksOf = (count, fields) =>
  Object.fromEntries(range(count).map((n) => [`t${n}`, fields(n)]));
const adds = ({ task }) => [write(`${task}.txt`, 'x\n'), complete()];

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Times each command in turn, on the run that has just ended. */
async function commands(partitur, lines) {
  const times = {};
  for (const line of lines) times[line] = (await partitur(line.split(' '))).ms;
  return times;
}

/** A task takes about ten commits, so these runs have about 10,000 and 100,000. */
function board(count) {
  const script = [
    read('README.md'),
    read('README.md'),
    read('README.md'),
    read('README.md'),
    read('README.md'),
    complete(),
  ];
  const task = (n) => ({ read_only: true, blocked_by: n >= 100 ? [`t${n - 100}`] : [], script });

  // One reply of the Lead cannot hold so many tasks, so it makes them in parts.
  const all = Object.entries(tasksOf(count, task));
  const part = (from) =>
    call('create_tasks', {
      tasks: all.slice(from, from + 500).map(([id, { script, ...fields }]) => ({
        id,
        subject: id,
        description: 'Read.',
        ...fields,
      })),
    });
  const team = {
    study: range(count / 500).map((n) => part(n * 500)),
    members: members(8).map((member) => ({
      ...member,
      script: ({ task, step }) => task && script[step],
    })),
  };

  return withScriptedRun({ team }, async ({ ms, partitur, place }) => ({
    run: ms,
    ...(await commands(partitur, [
      'status',
      'log --json',
      'inbox lead',
      'resume',
      'runs',
      'ui --export ../run.html',
    ])),
    'library: status()': await timed(async () => (await openRun(place)).status()),
  }));
}

function roster(count) {
  const team = {
    members: members(count),
    tasks: tasksOf(2 * count, () => ({ script: [read('README.md'), adds] })),
  };

  return withScriptedRun({ team, flags: ['--check=true'] }, async ({ ms, partitur }) => ({
    run: ms,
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
    run: ms,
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

const SIZES = [
  ['1,000 and 10,000 tasks', board, 1_000],
  ['8 and 80 members, two merges each', roster, 8],
  ['5,000 and 50,000 files', repository, 5_000],
];

export default async function width() {
  const rows = [];

  for (const [label, measure, usual] of SIZES) {
    const [small, large] = [await measure(usual), await measure(10 * usual)];
    for (const [what, ms] of Object.entries(small)) {
      rows.push([
        label,
        what.split(' ').slice(0, 2).join(' '),
        rounded(ms),
        rounded(large[what]),
        `${rounded(large[what] / ms, 1)}×`,
      ]);
    }
  }

  printTable(['Size', 'What', 'Usual (ms)', 'Ten times (ms)', 'Growth'], rows);
}
