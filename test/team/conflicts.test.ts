import { expect, test } from 'vitest';
import { bash, call, complete, say, write } from '../../src/testing/index.ts';
import { never, requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const keepsBoth = (file) => [
  bash(`grep -v '^[<=>]' ${file} > kept && mv kept ${file}`),
  complete(),
];

/** Each task has a teammate of its name, and appends that to its file once all have begun. */
async function appenders(files, { before = () => {}, instead = {}, rework, lead }) {
  const ids = Object.keys(files);
  const script = async (request) => {
    const { task, step } = request;
    if (step > 0) return (await rework(request)) ?? keepsBoth(files[task]);

    await until(() => ids.every((id) => requestsOf(team, id).length > 0));
    await before(task);
    return [instead[task] ?? bash(`echo ${task} >> ${files[task]}`), complete()];
  };
  const team = await stage(
    {
      members: ids.map((id) => ({ name: id, task_id: id })),
      tasks: Object.fromEntries(ids.map((id) => [id, { script }])),
      lead,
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

const tellLead = (action) => (run) => run.act({ command: 'send', to: 'lead', text: action });

test.for([
  ['gives up', { responses: [[call('fail_task', { reason: 'Too hard.' })]] }],
  [
    'asks a question of one who waits',
    { responses: [[call('send_message', { to: 'c', content: 'How?' })], say('I have asked.')] },
  ],
  ['has its call refused', { responses: [{ status: 400, message: 'Not this.' }] }],
  ['is stopped', { act: (run) => run.act({ command: 'stop', name: 'b' }) }],
  ['has its task released', { act: tellLead('release') }],
  ['has its task cancelled', { act: tellLead('cancel') }],
])('nobody waits for a resolver that %s', async ([, { responses = [], act }]) => {
  const team = await appenders(
    { a: 'X', b: 'X', c: 'X' },
    {
      before: (task) => inOrder(team, task),
      async rework({ task, step }) {
        await heard(team, 'task_waiting', 'c');
        return task === 'b' ? (responses[step - 1] ?? never()) : undefined;
      },
      lead({ mail }) {
        const action = mail.find(({ from }) => from === 'user')?.content;
        return action && call('update_task', { task_id: 'b', action });
      },
    },
  );
  const run = await team.start({ team: 3, grace: '1ms' });
  await heard(team, 'task_waiting', 'c');
  await act?.(run);

  expect(await heard(team, 'task_result', 'c')).toMatchObject({ from: 'c' });
});

test('a stop lets a hand-in land that was waiting for a resolver', async () => {
  const team = await appenders(
    { a: 'X', b: 'X', c: 'X' },
    {
      before: (task) => inOrder(team, task),
      instead: { c: write('X', 'c\nhead\n') },
      rework: () => heard(team, 'task_result', 'c').then(() => undefined),
    },
  );
  const run = await team.start({ team: 3, grace: '1h' });
  await heard(team, 'task_waiting', 'c');
  await run.act({ command: 'stop' });

  expect(linesOf(team, await run.ended, 'X')).toContain('c');
});

test('a conflict comes back with its lines, so one response resolves it', async () => {
  const team = await appenders(
    { a: 'X', b: 'X' },
    {
      before: (task) => inOrder(team, task),
      rework({ last }) {
        const old_text = /<{7}.*>{7}[^\n]*/s.exec(last.at(-1).text)[0].replace(/^\d+\t/gm, '');
        return [call('edit_file', { path: 'X', old_text, new_text: 'a\nb' }), complete()];
      },
    },
  );
  const status = await team.run({ team: 2 });

  expect(linesOf(team, status, 'X')).toEqual(['head', 'a', 'b']);
  expect(requestsOf(team, 'b')).toHaveLength(2);
  expect(requestsOf(team, 'b')[1].last.at(-1).text).not.toContain('lockfile');
});
