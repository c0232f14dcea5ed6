import { bash, complete, read, write } from '../../dist/testing.js';
import { plainLoop } from '../peers/plain-loop.js';
import { printTable, range, rounded } from '../support/figures.js';
import { CALL_MS, MINUTE, virtualRun } from '../support/virtual-run.js';
import { filesOf, sharedFilesOf, stepsOf, tasksOf } from '../support/workload.js';

const ALONE = { team: 1, edits: 1, editKB: 0.1 };

const JOBS = {
  'A small feature': {
    ...{ team: 2, tasks: 3, lastWaitsForTheRest: true },
    ...{ sharedKB: 30, ownKB: 8, edits: 3, editKB: 2, checkMs: MINUTE },
  },
  'A 60-task migration': {
    ...{ team: 4, tasks: 60 },
    ...{ sharedKB: 8, ownKB: 40, edits: 2, editKB: 2, checkMs: 2 * MINUTE },
  },
  'An overnight run': {
    ...{ team: 3, tasks: 40, wakesTheLead: true },
    ...{ sharedKB: 120, ownKB: 12, edits: 8, editKB: 2, testMs: 6 * MINUTE, checkMs: 6 * MINUTE },
  },
};

const dollars = (usd) => `$${rounded(usd, 2)}`;
const study = (work) => (work.sharedKB ? [Object.keys(sharedFilesOf(work)).map(read)] : []);

function teamRun(work, options) {
  const ids = tasksOf(work);

  const plan = (commandFor) => {
    const script = ({ task, step, body }) => {
      const steps = stepsOf(work, task, body.messages, bash(commandFor(work.testMs)));
      return step < steps.length - 1 ? steps[step] : [...steps.at(-1), complete()];
    };
    const taskOf = (id) => ({
      script,
      wake_lead: work.wakesTheLead,
      blocked_by: work.lastWaitsForTheRest && id === ids.at(-1) ? ids.slice(0, -1) : [],
    });

    return {
      team: {
        study: study(work),
        members: range(work.team).map((n) => `m${n}`),
        tasks: Object.fromEntries(ids.map((id) => [id, taskOf(id)])),
      },
      config: { allow: ['Bash'], ...(work.checkMs && { check: commandFor(work.checkMs) }) },
    };
  };
  return virtualRun(filesOf(work), plan, options);
}

/** The Lead reads 100K tokens, and is then woken by each of twelve tasks that take ten minutes. */
async function wakingLead(options, config) {
  const work = { sharedKB: 355, tasks: 12 };

  const plan = (commandFor) => {
    const wait = bash(commandFor(10 * MINUTE - 2 * CALL_MS));
    const script = [wait, ({ task }) => [write(`${task}.txt`, 'x\n'), complete()]];
    const tasks = tasksOf(work).map((id) => [id, { script, wake_lead: true }]);

    return {
      team: { study: study(work), members: ['m0'], tasks: Object.fromEntries(tasks) },
      config: { allow: ['Bash'], ...config },
    };
  };
  return (await virtualRun(sharedFilesOf(work), plan, options)).leadUsd;
}

async function growth(name, work) {
  const few = await teamRun({ ...ALONE, ...work, tasks: 6 });
  const many = await teamRun({ ...ALONE, ...work, tasks: 60 });
  return [name, `${dollars(many.usd)}, ${rounded(many.usd / few.usd, 1)}× the cost of 6 tasks`];
}

export default async function cost() {
  const long = await wakingLead();
  const short = await wakingLead({ hasLongCache: false });
  const whole = await wakingLead({ hasLongCache: false }, { compactAt: 1_000_000 });
  const share = (usd) => `${dollars(usd)}, ${rounded((100 * usd) / whole)}% of the last row`;

  printTable(
    ['Measure', 'Partitur'],
    [
      await growth('One teammate, 60 tasks that each read 40 KB', { ownKB: 40 }),
      await growth('One teammate, 60 small tasks that need the same 120 KB', {
        sharedKB: 120,
        ownKB: 2,
      }),
      ['A Lead with 100K tokens that wakes every 10 minutes for 2 hours', share(long)],
      ['The same, where the endpoint has no one-hour cache', share(short)],
      ['The same, paying for its whole prompt each time', dollars(whole)],
    ],
  );

  const rows = [];
  for (const [name, work] of Object.entries(JOBS)) {
    const team = await teamRun(work);
    const loop = await plainLoop(work, team.teammateModel);
    const minutes = [team, loop].map((one) => rounded(one.minutes));
    rows.push([name, dollars(team.usd), dollars(team.leadUsd), dollars(loop.usd), ...minutes]);
  }
  printTable(
    ['Job', 'Team', 'Of that, the Lead', 'Plain loop', 'Team (min)', 'Plain loop (min)'],
    rows,
  );
}
