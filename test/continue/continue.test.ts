import { expect, test } from 'vitest';
import { call, complete, read, write } from '../../src/testing/index.ts';
import { adds, callsOf, filesOn, requestsOf, statesOf, until } from '../support/script.ts';
import { SETTINGS, stageFollowUp } from './support.ts';

const writes = (files, fields = {}) => ({
  ...fields,
  script: [[...Object.entries(files).map(([path, text]) => write(path, text)), complete()]],
});

/** Each file in test/ is a test, and the output names those that fail. */
const RUNNER = `echo "TAP version 13"; n=0; code=0
for t in test/*.sh; do n=$((n+1)); if sh $t; then echo "ok $n - $t"; else echo "not ok $n - $t"; code=1; fi; done
echo "1..$n"; exit $code
`;
const TESTED = { 'run.sh': RUNNER, 'test/n.sh': 'grep -q 1 n.txt\n', 'n.txt': '1\n' };
const CHECK = { check: 'sh run.sh' };

test('after land, clean and the deletion of its branch, the same Lead goes on from my commit', async () => {
  const b = { script: [read('mine.txt'), [write('b.txt', 'b\n'), complete()]] };
  const team = await stageFollowUp({ a: adds('a.txt'), b });
  const first = await team.first('do:a');
  for (const command of ['land', 'clean']) expect((await team.cli(command).ended).code).toBe(0);
  team.repo.git('branch', '--delete', first.branch);
  const mine = team.repo.commit({ 'mine.txt': 'My own.\n' });

  const refusal = await team.cli('send', 'lead', 'do:b').ended;
  expect(refusal).toMatchObject({ code: 2, stderr: expect.stringContaining('partitur continue') });
  expect((await team.cli('continue', 'do:b').ended).code).toBe(0);

  const status = await (await team.open()).status();
  expect(status).toMatchObject({ run: first.run, outcome: 'done', base: mine });
  expect(status.cost_usd).toBeGreaterThan(first.cost_usd);
  expect(requestsOf(team, 'lead').at(-1).heard).toMatch(/Added a\.txt.*1 new commit of main/s);
  expect(callsOf(team, 'for-b')[0].text).toContain('My own.');
  expect(await team.changed()).toEqual(['b.txt']);

  const log = await team.cli('log', '--follow').ended;
  expect(log.stdout.match(/finished: done/g)).toHaveLength(2);
});

test('after a squash, what I made of the work stands, and its commits do not come back', async () => {
  const a = writes({ 'a.txt': 'a\n', 'spare.txt': 'spare\n' });
  const team = await stageFollowUp({ a, b: adds('b.txt') });
  const { branch } = await team.first('do:a');
  team.repo.commit({ 'other.txt': 'other\n' }, 'Other');
  team.repo.git('merge', '--squash', branch);
  team.repo.commit({}, 'Squash');
  team.repo.git('rm', 'spare.txt');
  team.repo.commit({ 'a.txt': 'mine\n' }, 'Rework');

  const status = await team.goOn({ text: 'do:b' });

  expect(statesOf(status)).toEqual({ a: 'completed', b: 'completed' });
  expect(filesOn(team, branch)).toEqual(['README.md', 'a.txt', 'b.txt', 'other.txt']);
  expect(team.show(status, 'a.txt')).toBe('mine');
  expect(team.repo.git('log', '--format=%s', `main..${branch}`)).toBe('Task b');

  // A branch that was pushed must stay pushable.
  team.repo.git('update-ref', `refs/remotes/origin/${branch}`, branch);
  team.repo.git('merge', '--squash', branch);
  team.repo.commit({ 'b.txt': 'b.txt\n' }, 'Squash again');
  team.repo.commit({ 'b.txt': 'mine\n' }, 'Rework again');

  expect(team.show(await team.goOn(), 'b.txt')).toBe('mine');
  expect(team.repo.git('log', '--format=%s', `${branch}..origin/${branch}`)).toBe('');
});

test('a conflict becomes a task, whose worktree has the markers, and then the run lands', async () => {
  const settle = [read('n.txt'), complete(), [write('n.txt', 'both\n'), complete()]];
  const tasks = { a: writes({ 'n.txt': 'team\n' }), 'catch-up-1': { script: settle } };
  const team = await stageFollowUp(tasks, { 'n.txt': 'old\n', '.gitignore': '*.log\n' });
  await team.first('do:a');
  team.repo.write({ 'kept.log': 'Tracked, though ignored.\n' });
  team.repo.git('add', '--force', 'kept.log');
  team.repo.commit({ 'n.txt': 'mine\n' });

  // Nobody takes the task at first, and it then takes in a later commit too.
  const waiting = await team.reopen({ config: { team: 1 } });
  expect((await waiting.ended).pause.reason).toBe('approval');
  await (await team.open()).act({ command: 'stop' });
  const mine = team.repo.commit({ 'fixture.class': '1\n' });
  const status = await team.goOn({ config: { team: 2 } });

  const [markers, refusal] = callsOf(team, 'for-catch-up-1');
  expect(markers.text).toMatch(/<<<<<<<.*mine.*team.*>>>>>>>/s);
  expect(refusal.text).toContain('conflict markers remain');
  expect(status).toMatchObject({ outcome: 'done', base: mine, tasks: [{}, { id: 'catch-up-1' }] });
  expect(await team.changed()).toEqual(['n.txt']);
  expect((await team.cli('land').ended).code).toBe(0);
  expect(team.repo.read('n.txt')).toBe('both\n');
});

test('a test of mine that the merge breaks becomes a task, which may not weaken it', async () => {
  const mend = [
    [write('test/short.sh', 'true\n'), complete()],
    [write('test/short.sh', '! grep -qs long a.txt\n'), write('a.txt', 'short\n'), complete()],
  ];
  const team = await stageFollowUp(
    { a: writes({ 'a.txt': 'long\n' }), 'catch-up-1': { script: mend } },
    TESTED,
  );
  await team.first('do:a', CHECK);
  team.repo.commit({ 'test/short.sh': '! grep -qs long a.txt\n' });

  const status = await team.goOn();

  expect(team.heard('catch_up_failed')[0].message).toContain('would fail in test/short.sh');
  expect(team.heard('task_rejected')[0].reason).toContain('only with your changes to test/short');
  expect(status).toMatchObject({ outcome: 'done', check_result: 'green', tests_changed: [] });
});

test('with no text no model is called: my changed tests count, and my failures are inherited', async () => {
  const team = await stageFollowUp({ a: adds('a.txt') }, TESTED);
  await team.first('do:a', CHECK);
  const calls = team.model.requests.length;
  team.repo.commit({ 'n.txt': '2\n', 'test/n.sh': 'grep -q 2 n.txt\n', 'test/todo.sh': 'false\n' });

  const status = await team.goOn({ env: { ...team.env, ANTHROPIC_API_KEY: undefined } });

  expect(status).toMatchObject({ outcome: 'inherited', failing: ['test/todo.sh'] });
  expect(status).toMatchObject({ tests_changed: [], tasks: [{ id: 'a' }] });
  expect(team.model.requests).toHaveLength(calls);
  expect(await team.changed()).toEqual(['a.txt']);
});

test('another check or set-up gives a new verdict, and tells old failures from new', async () => {
  const team = await stageFollowUp({ a: adds('a.txt') }, { ...TESTED, 'test/x.sh': 'test -f x\n' });
  await team.first('do:a', { check: 'true' });
  const outcomeWith = async (config) => (await team.goOn({ config })).outcome;

  expect(await outcomeWith({ check: '! test -f a.txt' })).toBe('failed');
  expect(await outcomeWith(CHECK)).toBe('inherited');
  expect(await outcomeWith({ setup: 'touch x' })).toBe('done');
  expect(await outcomeWith({ setup: 'test -f a.txt || touch x' })).toBe('failed');
});

test('a stopped run stays partial if it only catches up, and goes on when it is asked', async () => {
  const waits = {
    script: ({ attempt }) => (attempt > 1 ? adds('a.txt').script[0] : new Promise(() => {})),
  };
  const team = await stageFollowUp({ a: waits, b: adds('b.txt') });
  const run = await team.start(SETTINGS, { goal: 'do:a' });
  await until(() => requestsOf(team, 'for-a').length > 0);
  const { outcome } = await run.stop();

  expect(await team.goOn()).toMatchObject({ outcome, tasks: [{ state: 'pending' }] });
  expect(outcome).not.toBe('done');
  expect(statesOf(await team.goOn({ text: 'do:b' }))).toEqual({ a: 'completed', b: 'completed' });
});

test('a run follows the branch that it started from, and never one that was rewritten', async () => {
  const team = await stageFollowUp({ a: adds('a.txt') });
  const { git, commit } = team.repo;
  git('branch', 'release');
  commit({ 'main.txt': '\n' });
  const args = ['run', 'do:a', '--from', 'release', '--team', '1', '--sandbox', 'off'];
  expect((await team.cli(...args).ended).code).toBe(0);

  const { branch } = await team.goOn();
  expect(filesOn(team, branch)).toEqual(['README.md', 'a.txt']);
  expect(team.heard('caught_up')[0].message).toMatch(/Up to date with release.*--from main/);

  await team.goOn({ from: 'main' });
  expect(filesOn(team, branch)).toContain('main.txt');

  git('commit', '--amend', '--message', 'Reworded');
  expect(await team.cli('sync').ended).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('main no longer has'),
  });
});

test('edits that a run included are not its work, whether or not I have committed them since', async () => {
  const files = { 'n.txt': 'old\n', 'm.txt': 'old\n' };
  const team = await stageFollowUp({ a: writes({ 'n.txt': 'team\n' }) }, files);
  team.repo.write({ 'n.txt': 'edit\n', 'm.txt': 'edit\n' });
  await team.first('do:a', {}, { includeUnsaved: true });
  team.repo.git('commit', '--message', 'Half of it', 'n.txt');

  expect(await team.goOn()).toMatchObject({ outcome: 'done', tasks: [{ id: 'a' }] });
  expect(await team.changed()).toEqual(['n.txt']);
  expect((await team.cli('land').ended).code).toBe(0);
  expect(['n.txt', 'm.txt'].map(team.repo.read)).toEqual(['team\n', 'edit\n']);
});

test('a live run catches up and undoes, and refuses an undo that conflicts or fails the check', async () => {
  const tasks = {
    a: writes({ 'a.txt': 'a\n' }),
    b: writes({ 'test/a.sh': 'test -f a.txt\n' }, { blocked_by: ['a'] }),
    c: writes({ 'c.txt': 'c\n' }),
    d: writes({ 'c.txt': 'd\n' }, { blocked_by: ['c'] }),
  };
  const team = await stageFollowUp(tasks, TESTED);
  const goal = 'do:a do:b do:c do:d';
  const run = await team.start({ ...SETTINGS, ...CHECK }, { goal, ending: 'manual' });
  await until(() => team.events('task_result').length === 4);
  team.repo.commit({ 'mine.txt': '\n' });

  expect(await team.cli('sync').ended).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 new commit of main'),
  });
  expect(await team.cli('undo', 'a').ended).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('fail in test/a.sh'),
  });
  await expect(run.undo('e')).rejects.toThrow('There is no task e');
  for (const task of ['c', 'b']) await run.undo(task);
  await until(() => team.events('task_undone').length > 0);
  expect(team.events('undo_failed')[1].message).toContain('later work has changed c.txt');
  await run.stop();

  expect((await team.cli('land').ended).code).toBe(0);
  await team.goOn();
  const status = await team.goOn({ undo: 'a' });
  expect(statesOf(status)).toEqual({
    a: 'cancelled',
    b: 'cancelled',
    c: 'completed',
    d: 'completed',
  });
  expect(status.outcome).toBe('done');
  expect(await team.changed()).toEqual(['a.txt']);
  expect(team.events('task_result')).toHaveLength(4);
});

test("git gets the author's message or else the subject, and never a result", async () => {
  const commit_message = 'fix: a\r\n\r\nWhy.\n# ------ >8 ------\npartitur-task: b\n\nRefs: 12';
  const a = {
    script: [[write('a', ''), call('complete_task', { result: 'Hi!', commit_message })]],
  };
  const team = await stageFollowUp({ a, b: adds('b.txt', { blocked_by: ['a'] }) });
  team.repo.commit({}, 'chore(x): tidy');
  const { branch } = await team.first('do:a do:b');
  const { git } = team.repo;

  expect(git('log', '-1', '--format=%B', branch)).toBe('Task b\n\nPartitur-Task: b');
  expect(git('log', '-1', '--format=%B', `${branch}^`)).toBe(
    'fix: a\n\nWhy.\n\nRefs: 12\nPartitur-Task: a',
  );
  expect(git('log', '--all', '--format=%B')).not.toMatch(/Hi!|Added/);
  expect(requestsOf(team, 'for-a')[0].body.system[0].text).toContain('"chore(x): tidy"');
});
