import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, call, complete, read, write } from '../../src/testing/index.ts';
import { tempDir } from '../support/repo.ts';
import { adds, callsOf, filesOn, mailOf, requestsOf, statesOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const bothUnderWay = (team) =>
  until(() => requestsOf(team, 'ann')[1] && requestsOf(team, 'bob')[1]);

test('guarantee 11: a completed task is a commit on the branch, under its dependents', async () => {
  const team = await stage({
    members: ['ann', 'bob'],
    tasks: {
      a: adds('a.txt', { subject: 'Add a' }),
      b: {
        subject: 'Add b',
        blocked_by: ['a'],
        script: [
          read('a.txt'),
          ({ last }) => [write('b.txt', last[0].text.replace('1\t', '')), complete()],
        ],
      },
    },
  });
  const { branch, tasks } = await team.run({ team: 2 });

  expect(team.repo.git('log', '--format=%s', branch)).toBe('Add b\nAdd a\nStart the project');
  expect(team.repo.git('rev-list', '-2', branch).split('\n')).toEqual([
    tasks[1].commit,
    tasks[0].commit,
  ]);
  expect(team.repo.git('show', `${branch}:b.txt`)).toContain('a.txt');
  expect(team.model.requests.find(({ task }) => task === 'b').news).toContain('Added a.txt.');
});

test('guarantee 11: a conflict goes back to its author, and three unresolved tries fail the task', async () => {
  const script = async ({ task, step }) => {
    if (step === 0) return write('list.txt', `${task}\n`);
    await bothUnderWay(team);
    return complete(`try ${step}`);
  };
  const team = await stage(
    { members: ['ann', 'bob'], tasks: { a: { script }, b: { script } } },
    { 'list.txt': 'start\n' },
  );
  const status = await team.run({ team: 2 });

  const loser = status.tasks.find(({ state }) => state === 'failed');
  expect(callsOf(team, loser.owner)[1].text).toMatch(/conflict[\s\S]*list\.txt/);
  expect(loser.failure).toMatch(/markers remain in list\.txt/);
  expect(team.events('task_rejected')).toHaveLength(4);
  expect(team.repo.git('show', `${status.branch}:list.txt`)).toMatch(/^[ab]$/);
  expect(status.outcome).toBe('partial');
});

test('guarantee 11: work that is green alone and red together is not completed', async () => {
  const insists = (file) => ({
    script: ({ step }) => [write(file, `${step}`), complete('All tests pass.')],
  });
  const team = await stage({
    members: ['ann', 'bob'],
    tasks: { a: insists('a'), b: insists('b') },
  });
  const status = await team.run({
    team: 2,
    check: 'if [ -f a -a -f b ]; then echo they-clash; false; fi',
  });

  expect(Object.values(statesOf(status)).sort()).toEqual(['completed', 'failed']);
  expect(status.tasks.find(({ failure }) => failure).failure).toContain('they-clash');
  expect(status).toMatchObject({ outcome: 'partial', check_result: 'green' });
});

test('a red batch is split until its culprit is found, and the rest lands', async () => {
  const gate = join(tempDir(), 'gate');
  const ids = ['a', 'b', 'bad', 'c', 'd'];
  const script = ({ task, step }) =>
    step === 0 ? [write(task, 'x'), complete()] : call('fail_task', { reason: 'Mine.' });
  const team = await stage({
    members: ids.map((id) => `m-${id}`),
    tasks: Object.fromEntries(ids.map((id) => [id, { script }])),
  });

  const check = `until [ -f ${gate} ]; do sleep 0.05; done; [ ! -f bad ]`;
  const run = await team.start({ team: 5, sandbox: 'off', check });
  await until(
    () =>
      run.status().members.filter(({ activity }) => activity === 'in the merge queue').length === 5,
  );
  writeFileSync(gate, '');
  const status = await run.ended;

  expect(filesOn(team, status.branch)).toEqual(['README.md', 'a', 'b', 'c', 'd']);
  expect(team.events('task_rejected').map((event) => event.task)).toEqual(['bad']);
});

test("while the tip is red for no named test, only a task's own check binds, and the final commit must be green", async () => {
  const team = await stage({
    members: ['ann'],
    tasks: {
      a: {
        check: 'grep -q right a',
        script: ({ step }) => [write('a', step ? 'right' : 'wrong'), complete()],
      },
    },
  });
  const status = await team.run({ team: 1, allow: ['Bash'], check: 'echo needs-b; test -f b' });

  expect(team.repo.git('show', `${status.branch}:a`)).toBe('right');
  expect(status).toMatchObject({ outcome: 'failed', check_result: 'red' });
  const told = mailOf(team, 'lead').filter(({ content }) => content.includes('needs-b'));
  expect(told.map(({ type }) => type)).toEqual(['base_checked', 'result', 'error', 'error']);
});

test('a check that cannot run pauses the run, and a better one takes over on resume', async () => {
  const team = await stage({ members: ['ann'], tasks: { a: adds('a.txt') } });

  const paused = await team.run({ team: 1, check: 'no-such-program' });
  expect(paused.pause).toMatchObject({
    reason: 'blocked',
    message: expect.stringContaining('no-such-program'),
  });

  const resumed = await (await team.resume({ check: 'true' })).ended;
  expect(resumed).toMatchObject({ outcome: 'done', check_result: 'green' });
});

test('an empty diff goes back to its author once', async () => {
  const team = await stage({
    members: ['ann'],
    tasks: { a: { script: () => complete('Already so.') } },
  });
  const status = await team.run({ team: 1 });

  expect(callsOf(team, 'ann')[0].text).toMatch(/changed no file/);
  expect(status).toMatchObject({ outcome: 'done', tip: status.base });
});

test('guarantee 10: a worktree that vanishes is an error, and never the checkout of the user', async () => {
  const script = ({ attempt, step, last }) => {
    if (attempt > 1) return [write('a.txt', 'x'), complete()];
    if (step === 0) return bash('pwd');
    if (step === 2) return complete();

    rmSync(last[0].text.split('\n')[0], { recursive: true });
    return write('lost.txt', 'x');
  };
  const team = await stage({ members: ['ann'], tasks: { a: { script } } });
  // In the sandbox, `pwd` would name the user's checkout.
  const { branch } = await team.run({ team: 1, allow: ['Bash'], sandbox: 'off' });

  expect(callsOf(team, 'ann').map(({ failed }) => failed)).toEqual([false, true, true]);
  expect(filesOn(team, branch)).toEqual(['README.md', 'a.txt']);
  expect(team.repo.git('status', '--porcelain')).toBe('');
});

test('guarantee 22: the files, index, HEAD and stash of the user are untouched', async () => {
  const meddles = [write('README.md', 'mine'), bash('git checkout -- . ; git stash')];
  const team = await stage({
    members: ['ann', { name: 'rev', read_only: true, task_id: 'look' }],
    tasks: { a: adds('README.md'), look: { read_only: true, script: [meddles, complete()] } },
  });
  const { repo } = team;
  repo.write({ 'README.md': 'stashed' });
  repo.git('stash');
  repo.write({ 'README.md': 'unsaved', staged: 'staged', loose: 'loose' });
  repo.git('add', 'staged');

  const files = [
    'README.md',
    'staged',
    'loose',
    '.git/index',
    '.git/HEAD',
    '.git/config',
    '.git/refs/stash',
    '.git/refs/heads/main',
  ];
  const snapshot = () => files.map((file) => readFileSync(join(repo.root, file)));
  const before = snapshot();

  const warnings = [];
  const status = await team.run(
    { team: 2, allow: ['Bash'], check: 'true' },
    { onWarning: (text) => warnings.push(text) },
  );

  expect(status.outcome).toBe('done');
  expect(snapshot()).toEqual(before);
  expect(callsOf(team, 'rev').map(({ failed }) => failed)).toEqual([true, true]);
  expect(warnings.join()).toMatch(/unsaved edits to: README.md, staged, loose/);
});
