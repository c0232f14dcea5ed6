import { complete, read, write } from '../../dist/testing.js';
import { printTable, range, rounded } from '../support/figures.js';
import { idealTime, lowerBound, randomGraphs } from '../support/ideal-schedule.js';
import { withScriptedRun } from '../support/scripted-run.js';

const TEAM = 4;
const CALL_MS = 1_000;
const CHECK_MS = 300;

const node = (id, calls, after = []) => ({ id, calls, after });
const chain = (prefix, length, calls) =>
  range(length).map((n) => node(`${prefix}${n}`, calls, n > 0 ? [`${prefix}${n - 1}`] : []));
const layer = (prefix, width, calls, after) =>
  range(width).map((n) => node(`${prefix}${n}`, calls, after?.(n)));

const UNEVEN = [6, 2, 4, 3, 5, 4, 2, 6, 3, 5, 4, 4].map((calls, n) =>
  node(`t${n}`, calls, n >= 8 ? [`t${n - 8}`] : []),
);

const withSizes = (tasks) => tasks.map((task) => ({ ...task, size: Math.ceil(task.calls / 2) }));

/** Each lists its tasks with prerequisites first, and never in the best order to run them. */
const SHAPES = {
  'Independent, 12 tasks': layer('t', 12, 4),
  'One chain of 4': chain('t', 4, 4),
  'Fan out to 4 and in': [
    node('root', 4),
    ...layer('m', 4, 4, () => ['root']),
    node(
      'end',
      4,
      range(4).map((n) => `m${n}`),
    ),
  ],
  'Three layers of 4': [
    ...layer('a', 4, 4),
    ...layer('b', 4, 4, (n) => [`a${n}`, `a${(n + 1) % 4}`]),
    ...layer('c', 4, 4, (n) => [`b${n}`, `b${(n + 1) % 4}`]),
  ],
  'A chain of 4 behind 12 loose tasks': [...layer('t', 12, 4), ...chain('c', 4, 4)],
  'Uneven, 2 to 6 calls a task': UNEVEN,
  'The same, with sizes roughly estimated': withSizes(UNEVEN),
};

const duration = ({ calls }) => calls * CALL_MS + CHECK_MS;

const TIE_BREAKS = {
  'The first to be created, as on the board': (task, tasks) => tasks.indexOf(task),
  'The first to be ready': () => 0,
  'The one with most dependents': ({ id }, tasks) =>
    -tasks.filter(({ after }) => after.includes(id)).length,
};

function compareTieBreaks() {
  const graphs = randomGraphs(2_000, UNEVEN.length);
  const rows = Object.entries(TIE_BREAKS).map(([name, tieBreak]) => {
    const ratio = (tasks) =>
      idealTime(tasks, TEAM, duration, tieBreak) / lowerBound(tasks, TEAM, duration);
    const mean = (some) => rounded(some.reduce((sum, one) => sum + ratio(one), 0) / some.length, 3);
    return [name, mean([UNEVEN]), mean(graphs), mean(graphs.map(withSizes))];
  });

  printTable(['Among equal chains', 'The uneven graph', 'Random graphs', 'With sizes'], rows);
}

function wallTime(tasks) {
  const scriptOf = ({ id, calls }) =>
    range(calls).map((n) => ({
      content: n + 1 < calls ? [read('README.md')] : [write(`${id}.txt`, 'x\n'), complete()],
      thinkMs: CALL_MS,
    }));
  const team = {
    members: range(TEAM).map((n) => `m${n}`),
    tasks: Object.fromEntries(
      tasks.map((task) => [
        task.id,
        { blocked_by: task.after, size: task.size, script: scriptOf(task) },
      ]),
    ),
  };

  // From the answer that spawns the team to the request that tells the Lead of the last result.
  return withScriptedRun({ team, flags: [`--check=sleep ${CHECK_MS / 1000}`] }, ({ requests }) => {
    const lead = requests.filter(({ who }) => who === 'lead');
    return lead.at(-1).arrivedAt - lead[1].answeredAt;
  });
}

export default async function schedules() {
  const rows = [];
  for (const [name, tasks] of Object.entries(SHAPES)) {
    const [taken, bound] = [await wallTime(tasks), lowerBound(tasks, TEAM, duration)];
    rows.push([
      name,
      rounded(taken / 1000, 1),
      rounded(bound / 1000, 1),
      rounded(taken / bound, 2),
    ]);
  }

  printTable(['Task graph', 'Wall time (s)', 'Lower bound (s)', 'Ratio'], rows);
  compareTieBreaks();
}
