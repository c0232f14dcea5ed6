import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runsDirectory } from '../../src/store/home.ts';
import { journalPath } from '../../src/store/journal-format.ts';
import { stage } from '../support/team.ts';
import {
  approveEverything,
  expectTheEnd,
  FILES,
  SCRIPT,
  SETTINGS,
  waitingForTheUser,
} from './scenario.ts';
import { pathsOf, thinkForEver } from './support.ts';

const RUNS = join(import.meta.dirname, '../../fixtures/runs');

/** `fixtures/runs/record.sh` sets this to the name of the run to write. */
const { RECORD_RUN } = process.env;

async function record() {
  // Alice's task has landed, Bob waits for the user, and Carol's model call is in flight.
  const [alice, bob, carol] = SCRIPT.members;
  const team = await stage(
    { ...SCRIPT, members: [alice, bob, { ...carol, script: thinkForEver }] },
    FILES,
  );
  const run = await team.start(SETTINGS);
  await run.until(() => waitingForTheUser(run.status()).length > 0);
  await run.approve(waitingForTheUser(run.status())[0].id);
  await run.until(() => {
    const { tasks, members } = run.status();
    const areIdle = members.slice(0, 2).every(({ state }) => state === 'IDLE');
    return areIdle && tasks[0].state === 'completed' && waitingForTheUser(run.status()).length > 0;
  });
  await run.act({ command: 'send', to: 'carol', text: 'Keep it short.' });

  // The copy is taken from under a live owner, so it is what a kill would leave.
  const folder = join(RUNS, RECORD_RUN);
  fs.mkdirSync(folder, { recursive: true });
  fs.copyFileSync((await pathsOf(team)).journal, journalPath(folder));
  team.repo.git(
    'bundle',
    'create',
    join(folder, 'repository.bundle'),
    '--branches',
    '--glob=partitur',
  );
}

if (RECORD_RUN) test('records a run', record);

/** Puts a stored run in a new repository, as on another machine: it has no worktrees. */
async function unpack(name) {
  const team = await stage(SCRIPT, null);
  const { repo, env } = team;
  const bundle = join(RUNS, name, 'repository.bundle');
  repo.git('fetch', '--quiet', '--update-head-ok', bundle, 'refs/*:refs/*');
  repo.git('reset', '--hard');

  const id = repo.git('branch', '--list', '--format=%(refname:lstrip=3)', 'partitur/*');
  const directory = join(runsDirectory(env.PARTITUR_HOME, join(repo.root, '.git')), id);
  fs.cpSync(journalPath(join(RUNS, name)), journalPath(directory));
  return team;
}

const names = RECORD_RUN
  ? [RECORD_RUN]
  : fs.readdirSync(RUNS).filter((name) => name.startsWith('format-'));

test.each(names)('the stored run %s opens, and resumes to its end', async (name) => {
  const team = await unpack(name);
  const stored = await team.open();

  expect(await stored.status()).toMatchObject({
    state: 'running',
    tasks: ['completed', 'in_progress', 'in_progress', 'blocked'].map((state) => ({ state })),
    approvals: [{ state: 'used' }, { kind: 'permission', state: 'pending' }],
  });
  expect(await stored.inbox('carol')).toMatchObject([{ content: 'Keep it short.' }]);

  const run = await team.resume();
  approveEverything(run);

  expectTheEnd(team, await run.ended);
});

test.each(names)('the stored run %s holds no path of the machine that made it', (name) => {
  const journal = fs.readFileSync(journalPath(join(RUNS, name)), 'utf8');

  expect(journal).not.toContain('partitur-test-');
  expect(journal).not.toContain(`${tmpdir()}/`);
});
