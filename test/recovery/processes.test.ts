import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { bash, call, complete, inTurn, read, write } from '../../src/testing/index.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { commitsOf, requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { expectTheEnd, FILES, SCRIPT, SETTINGS } from './scenario.ts';
import { pathsOf, thinkForEver } from './support.ts';

const UNCONTAINED = ['--sandbox', 'off', '--allow', 'Bash'];

/** A command that sleeps for a day, and a count of the processes that are running it. */
function sleeper() {
  const command = `sleep 86400.${randomInt(1e9)}`;
  const count = () =>
    spawnSync('ps', ['-A', '-o', 'args='], { encoding: 'utf8' })
      .stdout.split('\n')
      .filter((line) => line.trim() === command).length;

  return { command, count };
}

async function kill({ child, ended }) {
  child.kill('SIGKILL');
  await ended;
}

test('guarantee 19: a run whose process is killed again and again reaches the same end', async () => {
  const team = await stage(SCRIPT, FILES);
  const flags = ['--json', '--team', '3', '--budget', '1000', '--check', SETTINGS.check];
  const reported = [];

  let owner = team.cli('run', 'Build it.', ...flags, ...UNCONTAINED);
  for (const moment of ['task_started', 'task_progress', 'task_submitted', 'task_result']) {
    const { child, events, ended } = owner;
    child.stdout.on('data', () => events(moment).length > 0 && child.kill('SIGKILL'));

    await ended;
    reported.push(...events());
    owner = team.cli('resume', '--json');
  }
  expect((await owner.ended).code).toBe(0);

  expectTheEnd(team, await (await team.open()).status());
  const log = team.cli('log', '--json');
  await log.ended;
  expect(log.events()).toEqual(expect.arrayContaining(reported));
  expect(log.events('run_resumed')).toHaveLength(4);
});

test('after a kill, members, histories, tasks, mail, requests and spend are as last committed', async () => {
  const team = await stage({
    members: [
      { name: 'alice', task_id: 'think' },
      { name: 'bob', task_id: 'ask' },
    ],
    tasks: {
      think: { script: [write('a.txt', 'a'), thinkForEver] },
      ask: { script: [bash('true')] },
    },
  });
  const owner = team.cli('run', 'Go.', '--team', '2', '--sandbox', 'off', '--on-ask', 'wait');
  await until(() => requestsOf(team, 'alice').length === 2);

  const stored = await team.open();
  await until(async () => {
    const { approvals, members } = await stored.status();
    return approvals.length === 2 && members[0].state === 'IDLE';
  });
  await stored.act({ command: 'send', to: 'alice', text: 'Hello.' });
  const before = await stored.status();

  await kill(owner);
  expect(await stored.status()).toEqual(before);

  const after = (await team.resume()).status();
  const roster = ({ members }) => members.map(({ name, state, task }) => [name, state, task]);
  expect(roster(after)).toEqual(roster(before));
  expect(after).toMatchObject({
    tasks: before.tasks,
    approvals: before.approvals,
    cost_usd: before.cost_usd,
  });

  await until(() => requestsOf(team, 'alice').length === 3);
  const [, lost, again] = requestsOf(team, 'alice');
  expect(again.body.messages.slice(0, -1)).toEqual(lost.body.messages.slice(0, -1));
  expect(again.mail).toMatchObject([{ from: 'user', content: 'Hello.' }]);
});

test('a kill in mid-batch reruns nothing, and every call gets one result', async () => {
  const { command, count } = sleeper();
  const batch = [bash('echo 1 >> log'), bash(`echo 2 >> log; ${command}`), bash('echo 3 >> log')];
  const team = await stage({
    members: ['alice'],
    tasks: { work: { script: [[...batch, read('log')], complete()] } },
  });
  const owner = team.cli('run', 'Go.', '--team', '1', ...UNCONTAINED);
  await until(() => count() === 1);

  await kill(owner);
  await until(() => count() === 0);
  const { branch } = await (await team.resume()).ended;

  expect(team.repo.git('show', `${branch}:log`)).toBe('1\n2\n3');
  expect(requestsOf(team, 'alice')[1].last).toMatchObject([
    { failed: false },
    { failed: true, text: expect.stringContaining('outcome is unknown') },
    { failed: false },
    { failed: false },
  ]);
});

test('guarantee 20: a live owner is named to a second one, and a dead one frees its lock', async () => {
  const team = await stage({ study: [inTurn(thinkForEver, 'Done.')] });
  const owner = team.cli('run', 'Go.');
  await until(() => team.model.requests.length > 0);

  expect(await team.cli('resume').ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`owned by process ${owner.child.pid}`),
  });

  await kill(owner);
  expect(await team.cli('resume').ended).toMatchObject({ code: 0 });
});

test('guarantee 19: a call lost in a kill counts in full against the budget', async () => {
  const team = await stage({ study: [inTurn(thinkForEver, 'Done.')] });
  const owner = team.cli('run', 'Go.', '--budget', '1');
  await until(() => team.model.requests.length > 0);
  await kill(owner);

  const { code } = await team.cli('resume').ended;

  // Opus costs $20 a million output tokens.
  const worstOutput = (team.model.requests[0].body.max_tokens * 20) / 1e6;
  expect(code).toBe(4);
  expect(team.model.requests).toHaveLength(1);
  expect((await (await team.open()).status()).unconfirmed_usd).toBeGreaterThan(worstOutput);
  expect(await (await team.resume({ budget: 2 })).ended).toMatchObject({ outcome: 'done' });
});

test('guarantee 19: a deadline outlives a kill, and is not set anew', async () => {
  const team = await stage({
    members: [{ name: 'alice', task_id: 'work' }],
    tasks: { work: { read_only: true, script: thinkForEver } },
    lead: [call('request_shutdown', { teammate: 'alice' })],
  });
  const owner = team.cli('run', 'Go.', '--team', '1', '--grace', '2s');
  await until(() => requestsOf(team, 'lead').length >= 4);
  await kill(owner);

  await (await team.resume()).ended;

  const commits = await commitsOf(await team.open());
  const timers = commits.flatMap(({ timers = {} }) =>
    Object.values(timers).filter((timer) => timer?.address.startsWith('shutdown')),
  );
  expect(timers).toHaveLength(1);
  expect(commits.flatMap(({ notices = [] }) => notices)).toContainEqual({
    type: 'teammate_shutdown',
    from: 'alice',
    outcome: 'forced',
  });
});

test('guarantee 19: the time that a run has used stays used', async () => {
  const team = await stage({ study: [thinkForEver] });
  await team.run({ timeout: '1s' });
  const asked = team.model.requests.length;

  expect(await team.cli('resume').ended).toMatchObject({ code: 4 });
  expect(team.model.requests).toHaveLength(asked);
});

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
  ['SIGHUP', 129],
])('%s saves the run, ends its calls and commands, and exits with %i', async (signal, code) => {
  const { command, count } = sleeper();
  const stubborn = bash(`trap '' TERM INT HUP; ${command}`);
  const team = await stage({
    members: ['alice'],
    tasks: {
      work: {
        script: [[write('a.txt', 'a'), bash(command, { background: true }), stubborn], complete()],
      },
    },
    lead: [inTurn(thinkForEver, '')],
  });
  const owner = team.cli('run', 'Go.', '--team', '1', '--grace', '1h', ...UNCONTAINED);
  await until(() => count() === 2 && requestsOf(team, 'lead').length === 3);

  owner.child.kill(signal);

  expect(await owner.ended).toMatchObject({ code, stdout: expect.stringContaining('resume') });
  expect(count()).toBe(0);

  const { outcome, branch } = await (await team.resume()).ended;
  expect(outcome).toBe('done');
  expect(team.repo.git('show', `${branch}:a.txt`)).toBe('a');
  expect(requestsOf(team, 'alice')[1].last[2].text).toContain('Interrupted');
});

test('no background command outlives a run that finishes', async () => {
  const { command, count } = sleeper();
  const giveUp = async () => (await until(count)) && call('fail_task', { reason: 'No.' });
  const team = await stage({
    members: ['alice'],
    tasks: { work: { script: [bash(command, { background: true }), giveUp] } },
  });

  await team.run({ team: 1, sandbox: 'off', allow: ['Bash'] });

  expect(count()).toBe(0);
});

test('a signal during a slow start-up ends the process and its children', async () => {
  const { command, count } = sleeper();
  const team = await stage({
    members: ['alice'],
    tasks: { work: { script: [write('a.txt', 'a'), inTurn({ status: 401 }, '')] } },
  });
  await team.run({ team: 1, sandbox: 'off' });
  rmSync((await pathsOf(team)).worktree, { recursive: true });

  const owner = team.cli('resume', '--setup', command);
  await until(count);
  owner.child.kill('SIGTERM');

  expect(await owner.ended).toMatchObject({ code: 143 });
  await until(() => count() === 0);

  // The rebuilding was cut short, and its owner must still hear of it.
  await (await team.resume({ setup: 'true' })).ended;
  expect(requestsOf(team, 'alice').at(-1).heard).toContain('Your worktree was lost');
});

test.runIf(needsBubblewrap('a kill during a contained command'))(
  'a kill ends a contained command, and a stop then saves its work with no model call',
  async () => {
    const { command, count } = sleeper();
    const team = await stage({
      members: ['alice'],
      tasks: { work: { script: [[write('a.txt', 'a'), bash(command), write('b.txt', 'b')]] } },
      lead: [thinkForEver],
    });
    const owner = team.cli('run', 'Go.', '--team', '1');
    await until(() => count() === 1 && requestsOf(team, 'lead').length === 3);

    await kill(owner);
    await until(() => count() === 0);
    expect(await team.cli('stop').ended).toMatchObject({ code: 0 });

    const { state, tasks } = await (await team.open()).status();
    expect(state).toBe('finished');
    expect(team.repo.git('ls-tree', '--name-only', tasks[0].saved_work)).toBe('README.md\na.txt');
    expect(team.model.requests).toHaveLength(4);
  },
);
