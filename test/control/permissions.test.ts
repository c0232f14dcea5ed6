import { expect, test } from 'vitest';
import { bash, call, complete, read, write } from '../../src/testing/index.ts';
import { createLocalWorkspace } from '../../src/workspace/local-workspace.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { adds, callsOf, filesOn, mailOf, never, requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const WAITS = { sandbox: 'off', onAsk: 'wait' };
const asked = (team, n) =>
  until(() => team.events('approval_requested').filter(({ kind }) => kind === 'permission')[n]);

test('guarantee 17: a request reaches the user, blocks only its asker, and covers one call', async () => {
  const team = await stage({
    members: [{ name: 'ann', task_id: 'a' }, 'bob'],
    tasks: {
      a: { script: [bash('echo 1 >> log'), bash('echo 1 >> log'), complete()] },
      b: adds('b.txt'),
    },
  });
  const run = await team.start({ team: 2, ...WAITS });

  const first = await asked(team, 0);
  expect(first).toMatchObject({ from: 'ann', task: 'a', operation: 'echo 1 >> log' });
  await until(() => team.events('task_result')[0]);

  await run.approve(first.approval);
  const second = await asked(team, 1);
  await expect(run.approve(first.approval)).rejects.toThrow(/is used/);
  await run.deny(second.approval, 'Once is enough.');
  const { branch, approvals } = await run.ended;

  expect(team.repo.git('show', `${branch}:log`)).toBe('1');
  expect(callsOf(team, 'ann')[1].text).toContain('Once is enough.');
  expect(approvals.map(({ state }) => state)).toEqual(['used', 'used', 'denied']);
});

test('guarantee 17: the Lead gets a copy of a request, and cannot grant it', async () => {
  const team = await stage({
    members: ['ann'],
    tasks: { a: { script: [bash('touch made'), [write('a', 'x'), complete()]] } },
    lead: [
      () =>
        asked(team, 0).then(({ approval }) =>
          call('review_plan', { request_id: approval, approve: true }),
        ),
    ],
  });
  const run = await team.start({ team: 1, ...WAITS });

  await until(() => callsOf(team, 'lead').some(({ name }) => name === 'review_plan'));
  expect(run.status().approvals.at(-1).state).toBe('pending');
  await run.deny('req_2');

  expect(filesOn(team, (await run.ended).branch)).toEqual(['README.md', 'a']);
  expect(mailOf(team, 'lead')[0]).toMatchObject({ type: 'permission_request', request: 'req_2' });
});

test('a grant can allow its pattern for the rest of the run', async () => {
  const team = await stage({
    members: ['ann'],
    tasks: {
      a: {
        script: [
          bash('git status --short'),
          bash('git status -b'),
          bash('touch x'),
          [write('a', 'x'), complete()],
        ],
      },
    },
  });
  const run = await team.start({ team: 1, ...WAITS });

  await run.approve((await asked(team, 0)).approval, { always: true });
  const next = await asked(team, 1);
  await run.deny(next.approval);
  await run.ended;

  expect(next.operation).toBe('touch x');
});

test('allowing a pattern settles the requests that wait for it, and no others', async () => {
  const asks = (command) => ({ script: [bash(command), never] });
  const team = await stage({
    members: ['ann', 'bob', 'eve'],
    tasks: { a: asks('git log -1'), b: asks('git log -2'), c: asks('touch c') },
  });
  const run = await team.start({ team: 3, ...WAITS });
  await asked(team, 2);

  const request = (command) => run.status().approvals.find((one) => one.operation === command);
  await run.approve(request('git log -1').id, { always: true });

  expect(request('git log -2').state).toBe('used');
  expect(request('touch c').state).toBe('pending');
  expect(team.events('approval_decided').at(-1)).toMatchObject({ decision: 'granted', by: 'user' });
});

test('a grant on a stopped run takes effect when it resumes, and the command runs once', async () => {
  const team = await stage({
    members: ['ann'],
    tasks: { a: { script: [bash('echo 1 >> log'), complete()] } },
  });
  const run = await team.start({ team: 1, ...WAITS });
  const { approval } = await asked(team, 0);
  await run.leave();

  await (await team.open()).act({ command: 'approve', id: approval });
  const { branch } = await (await team.resume()).ended;

  expect(team.repo.git('show', `${branch}:log`)).toBe('1');
});

test('with nobody to ask, a request is denied at once, and deny wins over allow', async () => {
  const team = await stage({
    members: ['ann'],
    tasks: { a: { script: [[bash('touch a'), bash('touch b; rm a'), bash('ls')], complete()] } },
  });
  const status = await team.run({
    team: 1,
    sandbox: 'off',
    allow: ['Bash(touch *)', 'Bash(rm *)'],
    deny: ['Bash(rm *)'],
  });

  expect(callsOf(team, 'ann').map(({ failed }) => failed)).toEqual([false, true, true]);
  expect(status.approvals.at(-1)).toMatchObject({ operation: 'ls', state: 'denied' });
  expect(filesOn(team, status.branch)).toEqual(['README.md', 'a']);
});

test('where no sandbox works nothing runs unasked: the run pauses and names the ways on', async () => {
  const workspace = (options) => createLocalWorkspace({ ...options, sandbox: 'off' });
  const team = await stage({
    members: ['ann'],
    tasks: { a: { script: [bash('touch made'), complete()] } },
  });

  const { pause } = await team.run({ team: 1 }, { workspace });
  expect(pause).toMatchObject({
    reason: 'sandbox',
    message: expect.stringMatching(/bubblewrap.*--allow/),
  });
  expect(team.events('task_progress')).toEqual([]);

  const { branch } = await (await team.resume({ allow: ['Bash(touch *)'] }, { workspace })).ended;
  expect(filesOn(team, branch)).toContain('made');
});

test.runIf(needsBubblewrap('the test of reach beyond the sandbox'))(
  'a sandboxed command needs no prompt, but more reach does, even under --allow Bash',
  async () => {
    const reach = ['network', 'host'].map((access) => bash('true', { access }));
    const team = await stage({
      members: ['ann'],
      tasks: { a: { script: [[bash('touch a'), ...reach], complete()] } },
    });
    await team.run({ team: 1, allow: ['Bash'] });

    expect(callsOf(team, 'ann').map(({ failed }) => failed)).toEqual([false, true, true]);
  },
);

test("a subagent reads what its caller can, changes nothing, starts no other, and is on its caller's bill", async () => {
  const team = await stage({
    members: ['ann'],
    tasks: {
      a: {
        script: [[write('draft', 'unmerged'), call('subagent', { prompt: 'Look.' })], complete()],
      },
    },
    subagent: [
      [
        read('draft'),
        write('x', 'x'),
        bash('true'),
        call('subagent', { prompt: 'Again.' }),
        call('send_message', { to: 'lead', content: 'Hi.' }),
        complete(),
      ],
      ({ last }) => `I saw: ${last[0].text}`,
    ],
  });
  const status = await team.run({ team: 1, allow: ['Bash'] });

  expect(callsOf(team, 'subagent').map(({ failed }) => failed)).toEqual([
    false,
    true,
    true,
    true,
    true,
    true,
  ]);
  expect(callsOf(team, 'ann')[1].text).toContain('I saw: 1\tunmerged');
  expect(status.members.map(({ name }) => name)).toEqual(['lead', 'ann']);
  expect(status.members[1].calls).toBe(requestsOf(team, 'ann').length + 2);
});
