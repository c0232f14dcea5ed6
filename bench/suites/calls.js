import { setTimeout as sleep } from 'node:timers/promises';
import { complete, read, send, write } from '../../dist/testing.js';
import { median, printTable, range, rounded } from '../support/figures.js';
import { withScriptedRun } from '../support/scripted-run.js';

const MEMBERS = ['alice', 'bob', 'carol'];
const SAMPLES = 21;

const by = (requests, who) => requests.filter((request) => request.who === who);
const adds = ({ task }) => [write(`${task}.txt`, 'x\n'), complete()];

function tasksOf(count, fields) {
  return Object.fromEntries(range(count).map((n) => [`t${n}`, fields(n)]));
}

function leadCalls(count) {
  const team = {
    members: MEMBERS,
    tasks: tasksOf(count, () => ({ script: [read('README.md'), adds] })),
  };

  return withScriptedRun({ team }, ({ requests }) => {
    const sum = (field) => requests.reduce((total, { usage }) => total + usage[field], 0);
    const cached = sum('cache_read_input_tokens');

    return {
      calls: by(requests, 'lead').length,
      leadKB: by(requests, 'lead')[0].prefixBytes / 1000,
      teammateKB: requests.find(({ who }) => who !== 'lead').prefixBytes / 1000,
      cacheShare: cached / (cached + sum('input_tokens') + sum('cache_creation_input_tokens')),
    };
  });
}

/** From the answer that completes a task to the first request on the task that waited for it. */
function handOver(readOnly) {
  const link = (n) => ({
    blocked_by: n > 0 ? [`t${n - 1}`] : [],
    read_only: readOnly,
    script: [readOnly ? complete() : adds],
  });

  return withScriptedRun(
    { team: { members: MEMBERS, tasks: tasksOf(SAMPLES + 1, link) } },
    ({ requests }) => {
      const chain = requests.filter(({ task }) => task);
      return median(chain.slice(1).map((next, n) => next.arrivedAt - chain[n].answeredAt));
    },
  );
}

/** From the answer that sends a message to the request of its idle recipient. */
function wakeUp() {
  const ping = () => sleep(20).then(() => send('bob', 'Ping.'));
  // Talk alone would be stopped as a loop.
  const steps = range(SAMPLES).flatMap((n) => [read(`${n}.txt`), ping]);
  const talk = { read_only: true, script: [...steps, complete()] };
  const team = {
    members: [
      { name: 'alice', task_id: 'talk' },
      { name: 'bob', script: () => [] },
    ],
    tasks: { talk },
  };

  return withScriptedRun({ team }, ({ requests }) =>
    median(
      by(requests, 'bob').map(
        (woken, n) => woken.arrivedAt - by(requests, 'alice')[2 * n + 1].answeredAt,
      ),
    ),
  );
}

export default async function calls() {
  const few = await leadCalls(6);
  const many = await leadCalls(100);

  printTable(
    ['Measure', 'Partitur'],
    [
      ['System prompt and tools, Lead (KB)', rounded(few.leadKB, 1)],
      ['System prompt and tools, teammate (KB)', rounded(few.teammateKB, 1)],
      ["Lead's calls for 3 teammates and 6 tasks", few.calls],
      ["Lead's calls for 3 teammates and 100 tasks", many.calls],
      ['Input read from the cache, 6 tasks', `${rounded(100 * few.cacheShare)}%`],
      ['Input read from the cache, 100 tasks', `${rounded(100 * many.cacheShare)}%`],
      [
        "A finished task to its dependent's first request, read-only (ms)",
        rounded(await handOver(true), 1),
      ],
      ['The same, with a merge (ms)', rounded(await handOver(false), 1)],
      ["A message to an idle agent's request (ms)", rounded(await wakeUp(), 1)],
    ],
  );
}
