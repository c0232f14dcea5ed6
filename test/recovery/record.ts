import * as fs from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';
import { test } from 'vitest';
import { protocol } from '../../machines/protocol.ts';
import { journalPath } from '../../src/store/journal-format.ts';
import { FORMAT_VERSION } from '../../src/store/migrations/index.ts';
import { generatePaths, replayPath } from '../../src/testing/index.ts';
import { stage } from '../support/team.ts';
import { FILES, SCRIPT, SETTINGS, waitingForTheUser } from './scenario.ts';
import { shapesOf } from './shapes.ts';
import { RUNS } from './stored-paths.ts';
import { pathsOf, thinkForEver } from './support.ts';

/** `fixtures/runs/record.sh` runs this. It needs vitest for its scratch repository. */

const folder = join(RUNS, `format-${FORMAT_VERSION}`);

async function recordPaths() {
  const lines = [];
  for (const path of await generatePaths()) {
    const records = (await replayPath(path)).map((record) => ({
      version: FORMAT_VERSION,
      ...record,
      time: 0,
    }));
    lines.push(`${JSON.stringify({ scenario: path.scenario, records })}\n`);
  }

  const params = { [constants.BROTLI_PARAM_LGWIN]: 24, [constants.BROTLI_PARAM_QUALITY]: 9 };
  fs.writeFileSync(join(folder, 'paths.jsonl.br'), brotliCompressSync(lines.join(''), { params }));
}

async function recordRun() {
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
  fs.copyFileSync((await pathsOf(team)).journal, journalPath(folder));
  team.repo.git(
    'bundle',
    'create',
    join(folder, 'repository.bundle'),
    '--branches',
    '--glob=partitur',
  );
}

test('records the current format version', { timeout: 600_000 }, async () => {
  // This throws if the folder exists: what a release stored is never recorded again.
  fs.mkdirSync(folder);

  fs.writeFileSync(join(folder, 'shapes.txt'), `${shapesOf(protocol).join('\n')}\n`);
  await recordPaths();
  await recordRun();
});
