import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { exits } from '../jobs/support.ts';
import { tempDir } from '../support/repo.ts';
import { adds, mailOf, statesOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { addFile, CHECKED, solo } from './support.ts';

const PACKAGE = {
  'package.json': '{"name": "sample", "version": "1.0.0"}\n',
  '.gitignore': 'node_modules\npackage-lock.json\n',
};
const INSTALL = 'npm install --offline --no-audit';
const HANGS = '[ ! -f hang ] || sleep 999';

describe('guarantee 23: the verdict is that of a fresh clone', () => {
  // The base's check leaves a file among the dependencies, which a reused install still has.
  const leavesAFile =
    'mkdir -p node_modules && if [ -f a.txt ]; then test -f node_modules/left; else touch node_modules/left; fi';
  const stale = {
    'package.json': '{"name": "sample", "dependencies": {"x": "./x"}}\n',
    'x/package.json': '{"name": "x", "version": "1.0.0"}\n',
  };

  test('work that passes only on what an earlier check left is not done', async () => {
    const { status, events, cli } = await solo(
      [addFile],
      { ...PACKAGE, ...stale },
      { setup: INSTALL, check: leavesAFile },
    );

    expect(events('check_finished').map(({ passed }) => passed)).toEqual([
      true,
      true,
      false,
      false,
    ]);
    expect([status.outcome, events('run_finished')[0].verified]).toEqual(['failed', false]);
    expect((await exits(0, cli('status'))).stdout).toContain(
      'only `partitur land --no-check` merges it',
    );
    await exits(1, cli('land'));
  });

  test.each([
    ['no set-up', {}, 2],
    ['a plain install', { setup: INSTALL }, 3],
  ])('an all-green run with %s pays for few checks', async (_, config, count) => {
    const log = join(tempDir(), 'log');
    const { status, cli } = await solo([addFile], PACKAGE, { ...config, check: `echo >> ${log}` });
    await exits(0, cli('land'));

    expect(status.outcome).toBe('done');
    expect(readFileSync(log, 'utf8')).toHaveLength(count);
  });
});

describe('guarantee 24: nobody is blamed for a tree that passes from scratch', () => {
  test.each([
    ['the base', ''],
    ['a hand-in', '[ ! -f a.txt ] ||'],
  ])('one flake on %s is absorbed and reported', async (_, condition) => {
    const check = `${condition} ! mkdir ${join(tempDir(), 'once')}`;
    const { status, events, cli } = await solo([addFile], undefined, { check });

    expect([status.outcome, events('task_rejected').length, status.flakes.length]).toEqual([
      'done',
      0,
      1,
    ]);
    expect((await exits(0, cli('status'))).stdout).toMatch(/Flaky .* gave two results/);
  });
});

describe('checks end', () => {
  test('one hanging task among eight costs the others two timeouts at most', async () => {
    const names = [...'abcdefg'];
    const team = await stage({
      members: ['m0', ...names.map((name) => `m${name}`)],
      tasks: { hang: adds('hang'), ...Object.fromEntries(names.map((name) => [name, adds(name)])) },
    });
    // The base's check waits until all eight are in line, so that they make one batch.
    const gate = join(tempDir(), 'gate');
    const waits = `until [ -d ${gate} ]; do sleep 0.05; done`;
    const run = await team.start({ ...CHECKED, team: 8, taskTries: 1, check: waits });
    await until(() => team.events('task_submitted').length === 8);
    await run.leave();

    const status = await (await team.resume({ check: HANGS, checkTimeout: '2s' })).ended;
    const timeouts = team.events('check_finished').filter(({ passed }) => !passed);

    expect(timeouts).toHaveLength(2);
    expect(Object.values(statesOf(status)).filter((state) => state === 'completed')).toHaveLength(
      7,
    );
    expect(status.tasks[0].failure).toContain('did not finish within 2 s');
  });

  test('`stop` gives up a hanging check after the grace, and keeps the work', async () => {
    const started = join(tempDir(), 'started');
    const team = await stage({ members: ['ann'], tasks: { a: adds('hang') } });
    const run = await team.start({
      ...CHECKED,
      grace: '100ms',
      check: `[ ! -f hang ] || { mkdir ${started}; sleep 999; }`,
    });
    await until(() => existsSync(started));
    await exits(0, team.cli('stop'));
    const { outcome, changed, tasks } = await run.ended;

    expect([outcome, changed, tasks[0].state]).toEqual(['failed', false, 'pending']);
    expect(team.repo.git('show', `${tasks[0].saved_work}:hang`)).toBe('hang');
  });

  test('a pause ends a hanging check after the grace', async () => {
    const team = await stage({ members: ['ann'], tasks: { a: adds('a.txt') } });
    const status = await team.run({ check: 'sleep 999', grace: '100ms' });

    expect(status.pause.reason).toBe('approval');
  });

  test("a program's stop waits for the final verdict, whatever the grace", async () => {
    const team = await stage({ members: ['ann'], tasks: { a: adds('a.txt') } });
    const run = await team.start(
      { ...CHECKED, setup: 'true', check: 'sleep 0.3', grace: '1ms' },
      { ending: 'manual' },
    );
    await until(() => mailOf(team, 'lead').some(({ type }) => type === 'result'));

    expect((await run.stop()).check_result).toBe('green');
    expect(team.events('run_finished')[0].verified).toBe(true);
  });
});
