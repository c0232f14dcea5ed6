import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { exits } from '../jobs/support.ts';
import { approveEverything, expectTheEnd, FILES, SCRIPT, SETTINGS } from '../recovery/scenario.ts';
import { pathsOf } from '../recovery/support.ts';
import { tempDir } from '../support/repo.ts';
import { adds } from '../support/script.ts';
import { command, stage } from '../support/team.ts';
import { RELEASES } from './releases.ts';

/** The scenario has about this many records. `PARTITUR_TEST_STRIDE=1` stops at every one. */
const RECORDS = 130;
const STRIDE = Number(process.env.PARTITUR_TEST_STRIDE ?? 10);

const stops = Array.from({ length: RECORDS / STRIDE }, (_, n) => n * STRIDE + 1);

const ONE_TASK = { members: ['ann'], tasks: { a: adds('a.txt') } };

describe.for(RELEASES)('the release $commit', ({ folder, bin }) => {
  const old = ({ repo, env }, ...args) => command(args, { cwd: repo.root, env, bin });

  test.for(stops)(
    'guarantee 31: is killed after record %i, and the run ends as it would have',
    async (last) => {
      const team = await stage(SCRIPT, FILES);
      const child = spawn(process.execPath, [join(import.meta.dirname, 'stop-after.js')], {
        cwd: team.repo.root,
        env: team.env,
        stdio: ['pipe', 'inherit', 'inherit'],
      });
      child.stdin.end(
        JSON.stringify({ library: join(folder, 'dist/index.js'), config: SETTINGS, last }),
      );
      await once(child, 'close');

      const run = await team.resume();
      approveEverything(run);

      expectTheEnd(team, await run.ended);
    },
  );

  test('still opens its run after this version has only read it, and refuses it once it has gone on', async () => {
    const team = await stage(ONE_TASK);
    await exits(3, old(team, 'run', 'Build it.'));
    const { journal } = await pathsOf(team);

    await exits(0, team.cli('log'));
    await exits(0, old(team, 'log'));

    await exits(0, team.cli('approve', 'req_1'));
    const upgraded = readFileSync(journal);

    for (const args of [['status'], ['resume'], ['stop']]) {
      const refused = old(team, ...args);
      await exits(2, refused);
      expect(refused.output.stderr).toContain('Upgrade Partitur');
    }
    expect((await old(team, 'runs').ended).stdout).toContain('Upgrade Partitur');
    expect(readFileSync(journal)).toEqual(upgraded);
    await exits(0, team.cli('resume'));
  });

  test('guarantee 31: exports a run that this version imports and resumes, and refuses a newer export', async () => {
    const team = await stage(ONE_TASK);
    const [older, newer] = ['older', 'newer'].map((name) => join(tempDir(), name));
    await exits(3, old(team, 'run', 'Build it.'));
    await exits(0, old(team, 'export', older));

    team.env.PARTITUR_HOME = tempDir();
    await exits(0, team.cli('import', older, '--trust'));
    await exits(0, team.cli('resume', '--team', '1'));
    await exits(0, team.cli('import', older, '--trust'));
    await exits(0, team.cli('export', newer));

    const refused = old(team, 'import', newer, '--trust');
    await exits(2, refused);
    expect(refused.output.stderr).toContain('newer Partitur');
  });

  test('has examples that run unchanged', async () => {
    // Inside this checkout, an example imports this version by name.
    const copy = join(import.meta.dirname, '.examples');
    cpSync(join(folder, 'examples'), copy, { recursive: true });

    const files = ['test/library/examples.test.ts', 'test/verify/command.test.ts'];
    const vitest = spawn('npx', ['vitest', 'run', ...files], {
      cwd: join(import.meta.dirname, '../..'),
      env: { ...process.env, PARTITUR_TEST_EXAMPLES: copy },
      stdio: ['ignore', 'ignore', 'inherit'],
    });

    expect(await once(vitest, 'close')).toEqual([0, null]);
  });
});
