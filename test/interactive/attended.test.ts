import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { previewRun } from '../../src/index.ts';
import { stage } from '../support/team.ts';

const TEAM = { members: ['ada'], tasks: { one: {} } };

test('a proposal waits while a person attends, and pauses the run once they have left', async () => {
  const { start, resume, open } = await stage(TEAM);

  const run = await start({}, { attended: true, ending: 'manual' });
  await run.until(() => run.status().approvals.length > 0);
  expect(run.status().pause).toBeNull();
  await run.leave();

  const status = await (await resume({}, { ending: 'automatic' })).ended;
  expect(status.pause.reason).toBe('approval');
  expect(await (await open()).beganAttended()).toBe(true);
});

test('a preview tells what a run would start from, and leaves no run behind', async () => {
  const files = { 'package.json': '{"scripts":{"test":"node --test"}}', 'package-lock.json': '' };
  const { repo, env } = await stage(TEAM, files);
  repo.write({ 'notes.txt': 'Not committed.' });

  expect(
    await previewRun({ cwd: repo.root, env, config: { budget: 3, sandbox: 'off' } }),
  ).toMatchObject({
    base: repo.git('rev-parse', 'HEAD'),
    unsaved: ['notes.txt'],
    detected: { setup: 'npm ci', check: 'npm test' },
    settings: { budget: 3, check: null },
  });
  expect(readdirSync(env.PARTITUR_HOME)).toEqual([]);
});
