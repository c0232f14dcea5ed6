import { expect, test } from 'vitest';
import { call, complete, inTurn, read, send, write } from '../../src/testing/index.ts';
import { adds, callsOf, filesOn, mailOf, requestsOf, statesOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const task = (id, blocked_by) => ({ id, subject: id, description: id, blocked_by });
const claim = (task_id) => call('claim_task', { task_id });
const update = (task_id, fields) => call('update_task', { task_id, ...fields });
const started = (team) => team.events('task_started').map((event) => event.task);

test.each([
  ['a cycle', [task('a', ['b']), task('b', ['a']), task('c')], /cycle among a, b/],
  ['a task that waits for itself', [task('a', ['a'])], /cycle/],
  ['an unknown id', [task('a'), task('b', ['x'])], /no task x\. Tasks: a, b/],
  ['a repeated id', [task('a'), task('a')], /already used/],
  ['more than the cap', [task('a'), task('b'), task('c'), task('d')], /room for 3/],
  ['a check that no rule allows', [{ ...task('a'), check: 'rm -r x' }], /rm -r x/],
  ['a misspelt field', [{ ...task('a'), depends_on: ['b'] }], /depends_on/],
])('create_tasks makes none of a batch with %s', async (_, tasks, reason) => {
  const team = await stage({ lead: [call('create_tasks', { tasks })] });
  const status = await team.run({ maxTasks: 3, sandbox: 'off' });

  expect(callsOf(team, 'lead')[0]).toMatchObject({
    failed: true,
    text: expect.stringMatching(reason),
  });
  expect(status.tasks).toEqual([]);
});

test('guarantee 8: of twelve teammates who want one task, one gets it', async () => {
  const names = Array.from({ length: 12 }, (_, n) => `m${n}`);
  const allAwake = () => until(() => names.every((name) => requestsOf(team, name)[0]));
  const script = ({ task, step }) => {
    if (task) return complete();
    return step === 0 && !started(team).length
      ? until(() => team.events('tasks_created')[0]).then(() => claim('prize'))
      : undefined;
  };
  const team = await stage({
    members: names.map((name) => ({ name, script })),
    lead: [
      call('broadcast', { content: 'Get ready.' }),
      () =>
        allAwake().then(() =>
          call('create_tasks', { tasks: [{ ...task('prize'), read_only: true }] }),
        ),
    ],
  });
  await team.run({ team: 12, concurrency: 16 });

  const claims = names
    .flatMap((name) => callsOf(team, name))
    .filter(({ name }) => name === 'claim_task');
  expect(claims).toHaveLength(12);
  expect(claims.filter(({ failed }) => !failed)).toHaveLength(1);
  expect(started(team)).toEqual(['prize']);
});

test('guarantee 8: a claim needs the role, the access, met prerequisites and a free claimant', async () => {
  const team = await stage({
    members: [
      {
        name: 'rev',
        role: 'reviewer',
        read_only: true,
        script: [[claim('code'), claim('docs'), claim('later')]],
      },
      { name: 'dev', task_id: 'busy' },
    ],
    tasks: {
      busy: {
        read_only: true,
        script: [
          claim('code'),
          () => until(() => requestsOf(team, 'rev')[1]).then(() => complete()),
        ],
      },
      code: adds('code.txt'),
      docs: { read_only: true, role: 'developer' },
      later: { read_only: true, role: 'developer', blocked_by: ['busy'] },
    },
    lead: [send('rev', 'Try your luck.')],
  });
  const status = await team.run({ team: 2 });

  expect(callsOf(team, 'rev').map(({ text }) => text)).toEqual([
    expect.stringMatching(/read-only/),
    expect.stringMatching(/only for the role/),
    expect.stringMatching(/is blocked/),
  ]);
  expect(callsOf(team, 'dev')[0].failed).toBe(true);
  expect(status.tasks.map(({ owner }) => owner)).toEqual(['dev', 'dev', 'dev', 'dev']);
});

test('the task with the longest chain behind it goes first', async () => {
  const ro = (blocked_by) => ({ read_only: true, blocked_by });
  const team = await stage({
    members: ['ann'],
    tasks: {
      lone: ro(),
      short: ro(),
      s2: ro(['short']),
      long: ro(),
      l2: ro(['long']),
      l3: ro(['l2']),
    },
  });
  await team.run({ team: 1 });

  expect(started(team).slice(0, 3)).toEqual(['long', 'short', 'l2']);
});

test('among equal chains, the first created goes first, whenever it became ready', async () => {
  const ro = (blocked_by) => ({ read_only: true, blocked_by });
  const team = await stage({
    members: ['ann'],
    tasks: { first: ro(), second: ro(['first']), third: ro() },
  });
  await team.run({ team: 1 });

  expect(started(team)).toEqual(['first', 'second', 'third']);
});

test('a chain counts by the sizes of its tasks, where the Lead gave them', async () => {
  const ro = (fields) => ({ read_only: true, ...fields });
  const team = await stage({
    members: ['ann'],
    tasks: {
      small: ro(),
      after: ro({ blocked_by: ['small'] }),
      large: ro({ size: 3 }),
      lead: ro(),
      huge: ro({ size: 5, blocked_by: ['lead'] }),
    },
  });
  await team.run({ team: 1 });

  expect(started(team)).toEqual(['lead', 'huge', 'large', 'small', 'after']);
});

test('guarantee 9: without a lease every workspace tool is refused', async () => {
  const team = await stage({
    members: [
      {
        name: 'ann',
        script: [[read('README.md'), write('x', 'x'), call('bash', { command: 'true' })]],
      },
    ],
    lead: [send('ann', 'Hello.')],
  });
  await team.run({ team: 1, allow: ['Bash'] });

  expect(callsOf(team, 'ann').map(({ text }) => text)).toEqual(
    Array(3).fill(expect.stringMatching(/no task/)),
  );
});

test('guarantee 9: a lease lasts to the end of the batch that completes the task', async () => {
  const team = await stage({
    members: ['ann'],
    tasks: { a: { script: [[complete(), write('late.txt', 'x')]] } },
  });
  const { branch } = await team.run({ team: 1 });

  expect(filesOn(team, branch)).toContain('late.txt');
});

test('guarantee 9: a revoked lease writes nothing more, and its work is saved', async () => {
  const stale = () =>
    until(() => team.events('task_returned')[0]).then(() => write('stale.txt', 'x'));
  const script = ({ attempt, step }) =>
    attempt === 1
      ? [() => write('draft.txt', 'x'), stale][step]()
      : [write('a.txt', 'x'), complete()];
  const team = await stage({
    members: ['ann'],
    tasks: { a: { script } },
    lead: [
      () =>
        until(() => requestsOf(team, 'ann')[1]).then(() => [
          call('list_teammates'),
          update('a', { action: 'release' }),
        ]),
    ],
  });
  const { branch, tasks } = await team.run({ team: 1 });

  expect(callsOf(team, 'lead').at(-2).text).toMatch(/"state":"WORK","task":"a","doing":"thinking"/);
  expect(filesOn(team, branch)).toEqual(['README.md', 'a.txt']);
  expect(filesOn(team, tasks[0].saved_work)).toEqual(['README.md', 'draft.txt']);
  expect(requestsOf(team, 'ann').at(-1).news).toContain(tasks[0].saved_work);
});

test('guarantee 12: an owner that only talks is reminded twice, and then the task fails', async () => {
  const team = await stage({ members: ['ann'], tasks: { a: { script: () => 'All done!' } } });
  const status = await team.run({ team: 1 });

  expect(requestsOf(team, 'ann')).toHaveLength(3);
  expect(statesOf(status)).toEqual({ a: 'failed' });
  expect(mailOf(team, 'lead')[0]).toMatchObject({ type: 'error', from: 'ann' });
});

test('guarantee 12: an owner whose question nobody answers does not keep its task', async () => {
  const script = ({ step }) => (step % 2 === 0 ? send('lead', 'Well?') : 'Waiting.');
  const team = await stage({ members: ['ann'], tasks: { a: { script } } });

  expect(statesOf(await team.run({ team: 1 }))).toEqual({ a: 'failed' });
});

test('a failure skips all that waits for it, and a retry brings that back', async () => {
  const team = await stage({
    members: ['ann'],
    tasks: {
      a: {
        read_only: true,
        script: inTurn(call('fail_task', { reason: 'Which file?' }), complete()),
      },
      b: { read_only: true, blocked_by: ['a'] },
      c: { read_only: true, blocked_by: ['a', 'b'] },
    },
    lead: ({ mail }) =>
      mail.some(({ type }) => type === 'error')
        ? update('a', { action: 'retry', description: 'In x.ts.' })
        : undefined,
  });
  const status = await team.run({ team: 1 });

  expect(team.events('task_skipped').map((event) => event.task)).toEqual(['b', 'c']);
  expect(requestsOf(team, 'ann')[1].news).toMatch(/In x\.ts\.[\s\S]*Which file\?/);
  expect(status.outcome).toBe('done');
});

test('a task is retried twice at most', async () => {
  const team = await stage({
    members: ['ann'],
    tasks: { a: { read_only: true, script: () => call('fail_task', { reason: 'No.' }) } },
    lead: ({ mail }) =>
      mail.some(({ from, type }) => from === 'ann' && type === 'error')
        ? update('a', { action: 'retry' })
        : undefined,
  });
  const status = await team.run({ team: 1 });

  expect(status.tasks).toMatchObject([{ state: 'failed', attempts: 3 }]);
  expect(callsOf(team, 'lead').at(-1).text).toMatch(/retried twice/);
});

test('update_task adds a prerequisite, but never a cycle', async () => {
  const team = await stage({
    tasks: { a: {}, b: {} },
    lead: [
      [
        update('a', { add_blocked_by: ['b'] }),
        update('b', { add_blocked_by: ['a'] }),
        call('get_task', { task_id: 'a' }),
      ],
    ],
  });
  await team.run();

  const [, added, looped, shown] = callsOf(team, 'lead');
  expect([added.failed, looped.failed]).toEqual([false, true]);
  expect(JSON.parse(shown.text)).toMatchObject({ state: 'blocked', blocked_by: ['b'] });
});
