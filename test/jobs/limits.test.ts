import { expect, test } from 'vitest';
import { initialTransition, transition } from 'xstate';
import { limiterMachine } from '../../machines/limiter/machine.ts';
import { bash, complete, read, write } from '../../src/testing/index.ts';
import { stage } from '../support/team.ts';

const HOST = { sandbox: 'off', allow: ['Bash'] };
const easy = { script: [[write('easy.txt', 'x\n'), complete()]] };

/** Runs the tasks with no Lead, one teammate at a time unless told otherwise. */
async function work(tasks, config, names = ['alice']) {
  const team = await stage({ tasks });
  const status = await team.run(config, {
    lead: 'program',
    ending: 'automatic',
    tasks: Object.keys(tasks).map((id) => ({ id, subject: id, description: id })),
    teammates: names.map((name) => ({ name, role: 'developer', prompt: 'Work.' })),
  });
  return { team, status, task: (id) => status.tasks.find((task) => task.id === id) };
}

test('a task fails at its last try', async () => {
  const bad = { script: () => [write('bad.txt', 'x\n'), complete()] };

  const { team, task } = await work({ bad }, { check: 'test ! -e bad.txt', taskTries: 2 });

  expect(task('bad').state).toBe('failed');
  expect(team.events('task_submitted')).toHaveLength(2);
});

test('a task that has used its budget gets no more calls, and the next has its own', async () => {
  const endless = { script: () => ({ content: [read('README.md')], outputTokens: 10_000 }) };

  const { task } = await work({ endless, easy }, { taskBudget: 0.25 });

  expect(task('endless')).toMatchObject({ calls: 3, failure: 'The task has used up its budget.' });
  expect(task('easy').state).toBe('completed');
});

test('a try that takes too long fails its task, and its work is saved', async () => {
  const slow = { script: [[write('half.txt', 'x\n'), bash('sleep 600')]] };

  const { task } = await work({ slow }, { ...HOST, taskTimeout: '2s' });

  expect(task('slow').failure).toMatch(/time limit/);
  expect(task('slow').saved_work).toMatch(/tasks\/slow/);
});

test('work that is paid for lands before a cap pauses the run', async () => {
  const dear = { script: [{ content: [write('a.txt', 'x\n'), complete()], outputTokens: 30_000 }] };

  const endless = { script: () => ({ content: [read('README.md')], thinkMs: 100 }) };

  const { status, task } = await work({ dear, endless }, { budget: 0.6, check: 'true' }, [
    'alice',
    'bob',
  ]);

  expect(status.pause.reason).toBe('budget');
  expect(task('dear').state).toBe('completed');
});

test('the end of the time starts no call, and is left to work that is paid for', () => {
  const next = {
    turn: 'turn',
    worstCase: { usd: 1, tokens: 1, team: null },
    caps: { budget: 9, teamBudget: null, tokens: null },
  };
  const settled = (paidWorkIsUnderWay) => ({
    type: 'SETTLED',
    facts: { next, concurrency: 1, paidWorkIsUnderWay },
  });

  const [start] = initialTransition(limiterMachine);
  const [counting, actions] = transition(limiterMachine, start, {
    type: 'SET_DEADLINE',
    remainingMs: 100_000,
  });
  const { event, delay } = actions.find(({ type }) => type === 'xstate.raise').params;
  const [landing] = transition(limiterMachine, counting, event);

  expect(delay).toBe(95_000);
  expect(counting.can(settled(true))).toBe(true);
  expect(landing.can(settled(true))).toBe(false);
  expect(transition(limiterMachine, landing, settled(false))[0].value.time).toBe('expired');
});
