import { expect, test } from 'vitest';
import { bash, call, complete, say } from '../../src/testing/index.ts';
import { never, requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const keepsBoth = (file) => [
  bash(`grep -v '^[<=>]' ${file} > kept && mv kept ${file}`),
  complete(),
];

/** Each task has a teammate of its name, and appends that to its file once all have begun. */
async function appenders(files, { before = () => {}, rework }) {
  const ids = Object.keys(files);
  const script = async (request) => {
    const { task, step } = request;
    if (step > 0) return (await rework(request)) ?? keepsBoth(files[task]);

    await until(() => ids.every((id) => requestsOf(team, id).length > 0));
    await before(task);
    return [bash(`echo ${task} >> ${files[task]}`), complete()];
  };
  const team = await stage(
    {
      members: ids.map((id) => ({ name: id, task_id: id })),
      tasks: Object.fromEntries(ids.map((id) => [id, { script }])),
    },
    { X: 'head\n', Y: 'head\n' },
  );
  return team;
}

const heard = (team, type, task) => until(() => team.events(type).find((one) => one.task === task));
const linesOf = (team, { branch }, file) => team.repo.git('show', `${branch}:${file}`).split('\n');

/** `a` lands, `b` runs into it, and only then does `c` hand in. */
async function inOrder(team, task) {
  if (task === 'b') await heard(team, 'task_result', 'a');
  if (task === 'c') await heard(team, 'task_rejected', 'b');
}

test('each loser of a conflict resolves once, and those of different files at the same time', async () => {
  const resolving = new Set();
  const team = await appenders(
    { a: 'X', b: 'X', c: 'X', d: 'X', e: 'Y', f: 'Y' },
    {
      async rework({ task }) {
        resolving.add(task);
        await until(() => resolving.size > 1 && (resolving.has('e') || resolving.has('f')));
      },
    },
  );
  const status = await team.run({ team: 6, concurrency: 7, taskTries: 1 });

  expect(status.outcome).toBe('done');
  expect(linesOf(team, status, 'X').sort()).toEqual(['a', 'b', 'c', 'd', 'head']);
  expect(team.model.requests.filter(({ task, step }) => task && step > 0)).toHaveLength(4);
});

test('a newcomer waits, visibly and across a restart, for the task that is resolving', async () => {
  let isResumed = false;
  const team = await appenders(
    { a: 'X', b: 'X', c: 'X' },
    {
      before: (task) => inOrder(team, task),
      rework: () => (isResumed ? undefined : never()),
    },
  );
  const run = await team.start({ team: 3, grace: '1ms' });

  expect(await heard(team, 'task_waiting', 'c')).toMatchObject({ behind: 'b', file: 'X' });
  expect((await team.cli('status').ended).stdout).toContain('waiting to merge after b');
  await run.leave();
  isResumed = true;
  const status = await (await team.resume()).ended;

  expect(linesOf(team, status, 'X').sort()).toEqual(['a', 'b', 'c', 'head']);
  expect(team.events('task_result').map(({ task }) => task)).toEqual(['a', 'b', 'c']);
  expect(team.events('task_rejected').map(({ task }) => task)).toEqual(['b', 'c']);
});

test.for([
  ['gives up', [[call('fail_task', { reason: 'Too hard.' })]]],
  [
    'asks a question of one who waits',
    [[call('send_message', { to: 'c', content: 'How?' })], say('I have asked.')],
  ],
])('nobody waits for a resolver that %s', async ([, responses]) => {
  const team = await appenders(
    { a: 'X', b: 'X', c: 'X' },
    {
      before: (task) => inOrder(team, task),
      async rework({ task, step }) {
        await heard(team, 'task_waiting', 'c');
        return task === 'b' ? (responses[step - 1] ?? never()) : undefined;
      },
    },
  );
  await team.start({ team: 3, grace: '1ms' });

  expect(await heard(team, 'task_result', 'c')).toMatchObject({ from: 'c' });
});
