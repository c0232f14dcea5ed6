import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { deleteRuns, listRuns } from '../../src/index.ts';
import { call, write } from '../../src/testing/index.ts';
import { stageFollowUp } from '../continue/support.ts';
import { exits } from '../jobs/support.ts';
import { tempDir } from '../support/repo.ts';
import { adds, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

async function staged(tasks) {
  const team = await stage({ members: ['ann'], tasks });
  const place = { cwd: team.repo.root, env: team.env };

  return {
    ...team,
    remove: (options) => deleteRuns({ ...place, ...options }),
    ids: async () => (await listRuns(place)).map(({ run }) => run),
    refs: () => team.repo.git('for-each-ref', '--format=%(refname)'),
  };
}

test('a run is deleted once its work is saved elsewhere, and nothing of it stays', async () => {
  const { repo, run, open, cli, remove, refs } = await staged({ a: adds('a.txt') });
  const { run: id, branch } = await run({ team: 1 });
  const { directory } = (await open()).location;

  expect((await exits(2, cli('delete'))).stderr).toContain('Name the run');
  expect((await exits(1, cli('delete', id))).stderr).toContain(`the commits on ${branch}`);

  repo.git('switch', '--quiet', branch);
  await expect(remove({ run: id, discard: true })).rejects.toThrow('is checked out');
  repo.git('switch', '--quiet', '--detach');
  expect(await remove({ run: id })).toMatchObject([{ deleted: false }]);
  repo.git('switch', '--quiet', 'main');

  // A squash saves the files, and none of the commits.
  repo.git('merge', '--quiet', '--squash', branch);
  repo.git('commit', '--quiet', '--message=Squashed');
  repo.commit({ 'a.txt': 'Reworked since.\n' });
  const stray = join(directory, 'worktrees/slot-1/by-hand.txt');
  writeFileSync(stray, 'mine\n');
  expect(await remove({ run: id })).toEqual([
    { run: id, deleted: false, unsaved: [expect.stringContaining('by-hand.txt')] },
  ]);

  repo.git('-C', join(stray, '..'), 'clean', '--quiet', '--force', 'by-hand.txt');
  expect((await exits(0, cli('delete', id, '--dry-run'))).stdout).toBe(`Would delete ${id}.\n`);
  expect((await exits(0, cli('delete', id))).stdout).toBe(`Deleted ${id}.\n`);

  expect([refs(), existsSync(directory)]).toEqual(['refs/heads/main', false]);
  expect(repo.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test('work that was landed on a branch which is gone is kept, also after a catch-up', async () => {
  const { repo, env, cli, first, goOn } = await stageFollowUp({ a: adds('a.txt') });
  repo.git('switch', '--quiet', '--create', 'feature');
  const { run } = await first('do:a');
  await exits(0, cli('land'));
  repo.commit({ 'mine.txt': 'mine\n' });
  await goOn();
  repo.git('switch', '--quiet', 'main');
  repo.git('branch', '--delete', '--force', 'feature');

  expect(await deleteRuns({ cwd: repo.root, env, run })).toMatchObject([{ deleted: false }]);
});

test('a run that is being landed stays, and nothing stays of a landing that was killed', async () => {
  const { repo, start, cli, remove } = await staged({ a: adds('a.txt') });
  const live = await start({ team: 1, sandbox: 'off' }, { ending: 'manual' });
  await until(() => live.status().tasks[0]?.state === 'completed');

  const begun = join(tempDir(), 'begun');
  const landing = cli('land', '--check', `touch ${begun}; sleep 50`);
  await until(() => existsSync(begun));
  await live.stop();
  await expect(remove({ run: live.id, discard: true })).rejects.toThrow('being landed');

  landing.child.kill('SIGKILL');
  await landing.ended;
  await remove({ run: live.id, discard: true });
  expect(repo.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test("a failed task's work is kept unless told, also when the journal is damaged", async () => {
  const script = [write('draft.txt', 'half\n'), call('fail_task', { reason: 'Too hard.' })];
  const { run, open, remove, refs } = await staged({ a: { script } });
  const { run: id } = await run({ team: 1 });
  const kept = [{ deleted: false, unsaved: [expect.stringContaining(`${id}/tasks/a/1`)] }];

  expect(await remove({ run: id })).toMatchObject(kept);
  appendFileSync(join((await open()).location.directory, 'journal.jsonl'), 'damage\n');
  expect(await remove({ run: id })).toMatchObject(kept);
  expect(await remove({ olderThan: '0s', discard: true })).toMatchObject([
    { deleted: false, error: expect.stringContaining('damaged') },
  ]);

  expect(await remove({ run: id, discard: true })).toMatchObject([{ deleted: true }]);
  expect(refs()).toBe('refs/heads/main');
});

test('an age takes the runs that have been quiet for that long, and never a live one', async () => {
  const { run, start, remove, ids } = await staged({});
  onTestFinished(() => void vi.useRealTimers());

  vi.setSystemTime(Date.now() - 40 * 86_400_000);
  const old = await run();
  vi.useRealTimers();
  const recent = await run();
  const live = await start({}, { lead: 'program' });

  await expect(remove({ olderThan: '30' })).rejects.toThrow('with units');
  await expect(remove({ run: live.id, discard: true })).rejects.toMatchObject({ code: 'OWNED' });
  expect(await remove({ run: recent.run, olderThan: '30d' })).toEqual([]);
  expect(await remove({ olderThan: '30d' })).toEqual([
    { run: old.run, deleted: true, unsaved: [] },
  ]);

  vi.setSystemTime(Date.now() + 40 * 86_400_000);
  expect(await remove({ olderThan: '30d' })).toMatchObject([
    { run: recent.run, deleted: true },
    { run: live.id, deleted: false, error: expect.stringContaining('owned by') },
  ]);
  expect(await ids()).toEqual([live.id]);
});
