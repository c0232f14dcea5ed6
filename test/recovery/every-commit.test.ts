import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { protocol } from '../../machines/protocol.ts';
import { chartOf } from '../../machines/shared/addresses.ts';
import { complete, read, scriptedTeam, write } from '../../src/testing/index.ts';
import { stageFollowUp } from '../continue/support.ts';
import { adds, commitsOf, statesOf } from '../support/script.ts';
import { stage } from '../support/team.ts';
import {
  approveEverything,
  expectTheEnd,
  FILES,
  SCRIPT,
  SETTINGS as UNREVIEWED,
  waitingForTheUser,
} from './scenario.ts';
import { intercepted, pathsOf } from './support.ts';

const SETTINGS = { ...UNREVIEWED, review: true };
const GIT_STEP = /^(branch|lease|merge)\./;

test('the scenario passes through every chart of a model’s team, a conflict and a red check', async () => {
  const team = await stage(SCRIPT, FILES);
  const run = await team.start(SETTINGS);
  approveEverything(run);

  expectTheEnd(team, await run.ended);

  const addresses = (await commitsOf(await team.open())).flatMap(({ actors = {}, moves = [] }) => [
    ...Object.keys(actors),
    ...moves.map(([address]) => address),
  ]);
  const visited = new Set(addresses.map(chartOf));
  // The stored paths and test/agents crash those of an agent program.
  expect(Object.keys(protocol.charts).filter((name) => !visited.has(name))).toEqual([
    'agent-turn',
    'metered-call',
  ]);
  expect(team.events('task_rejected').map(({ reason }) => reason)).toEqual([
    expect.stringContaining('parts.txt'),
    expect.stringContaining(SETTINGS.check),
  ]);
});

/**
 * Crashes each owner once it has recorded its own start and one more commit, and sooner if that
 * commit is the first try at recording a git step.
 */
function crashes() {
  const stored = [];
  const unrecorded = new Map();

  function isFirstRecordOfAGitStep({ effects = {} }) {
    return Object.keys(effects).some((address) => {
      const step = stored.findLast((commit) => address in (commit.effects ?? {}))?.effects[address];
      const id = `${step?.seq} ${address}`;
      if (!GIT_STEP.test(step?.effect.kind) || unrecorded.has(id)) return false;

      return unrecorded.set(id, step.effect.kind);
    });
  }

  async function nextJournal(dead) {
    stored.splice(0, stored.length, ...(await commitsOf(dead)));
    let left = 2;

    return intercepted(dead.location.directory, async (commit, write) => {
      if (left-- <= 0 || isFirstRecordOfAGitStep(commit)) {
        left = 0;
        throw new Error('Crash.');
      }
      stored.push(commit);
      await write();
    });
  }

  return { stored, unrecorded, nextJournal };
}

function cutAfterFirstCommit(journal) {
  const [header, first] = readFileSync(journal, 'utf8').split('\n');
  writeFileSync(journal, `${header}\n${first}\n`);
}

test('guarantee 19: a run that crashes after every commit, and between every git step and its record, reaches the same end', {
  timeout: 300_000,
}, async () => {
  const { stored, unrecorded, nextJournal } = crashes();
  const respond = scriptedTeam(SCRIPT);
  const askedAgain = [];

  const team = await stage((request) => {
    const agent = request.who === 'subagent' ? 'alice.1' : request.who;
    const recorded = stored
      .flatMap(({ entries = [] }) => entries)
      .filter((one) => one.agent === agent && one.entry.kind === 'reply');

    const sent = request.body.messages.filter(({ role }) => role === 'assistant');
    if (sent.length !== recorded.length) askedAgain.push(`${agent}, reply ${sent.length + 1}`);
    return respond(request);
  }, FILES);

  await (await team.start(SETTINGS)).leave();
  cutAfterFirstCommit((await pathsOf(team)).journal);
  const dead = await team.open();

  for (let status = await dead.status(); !status.outcome; status = await dead.status()) {
    for (const { id } of waitingForTheUser(status)) await dead.act({ command: 'approve', id });

    const run = await team.resume({}, { journal: await nextJournal(dead) });
    // An owner that only waits for the user has no next commit to crash at.
    approveEverything(run);
    await run.ended.catch((error) => expect(error.message).toContain('Crash.'));
  }

  expectTheEnd(team, await dead.status());
  expect(askedAgain).toEqual([]);
  expect([...new Set(unrecorded.values())].sort()).toEqual([
    ...['branch.create', 'lease.close', 'lease.commit', 'lease.open', 'lease.sync'],
    ...['merge.build', 'merge.check', 'merge.land'],
  ]);
});

test('guarantee 19: so does one that reopens, catches up through a conflict, and undoes a task', {
  timeout: 300_000,
}, async () => {
  const { unrecorded, nextJournal } = crashes();
  const settle = ({ calls }) =>
    calls.at(-1)?.text.includes('both') ? complete() : [write('a.txt', 'both\n'), read('a.txt')];
  const team = await stageFollowUp({
    a: adds('a.txt'),
    b: adds('b.txt'),
    'catch-up-1': { script: settle },
  });
  await team.first('do:a do:b', { check: 'true' });
  const dead = await team.open();

  async function crashingThrough(request) {
    let run = await team.reopen({ ...request, journal: await nextJournal(dead) });

    for (;;) {
      await run.ended.catch((error) => expect(error.message).toContain('Crash.'));
      const status = await dead.status();
      if (status.outcome) return status;
      run = await team.resume({}, { journal: await nextJournal(dead) });
    }
  }

  for (const files of [{ 'mine.txt': 'mine\n' }, { 'a.txt': 'mine\n' }]) {
    const base = team.repo.commit(files);
    expect(await crashingThrough({})).toMatchObject({ outcome: 'done', base });
  }
  const status = await crashingThrough({ undo: 'b' });

  expect(statesOf(status)).toEqual({ a: 'completed', b: 'cancelled', 'catch-up-1': 'completed' });
  expect(team.repo.git('rev-parse', status.branch)).toBe(status.tip);
  expect(team.repo.git('diff', '--name-only', 'main', status.branch)).toBe('a.txt');
  expect(team.show(status, 'a.txt')).toBe('both');
  expect(team.repo.git('log', '--first-parent', '-3', '--format=%s', status.branch)).toBe(
    `Revert "Task b"\nMerge main\nMerge main into ${status.branch}`,
  );
  expect([...unrecorded.values()]).toEqual(
    expect.arrayContaining(['merge.catchUp', 'merge.revert', 'lease.open', 'merge.land']),
  );
});
