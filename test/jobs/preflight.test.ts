import { statfsSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { complete, write } from '../../src/testing/index.ts';
import { stage } from '../support/team.ts';

// No test can fill a real disk.
vi.mock('node:fs', async (original) => {
  const fs = await original();
  return { ...fs, statfsSync: vi.fn(fs.statfsSync) };
});

function fillTheDisk() {
  statfsSync.mockReturnValue({ bavail: 5, bsize: 2 ** 20 });
  onTestFinished(() => statfsSync.mockReset());
}

test('a full disk, or a task budget that cannot be counted, is refused before any spend', async () => {
  const { start, model } = await stage({});
  await expect(start({ taskBudget: 1, model: 'local' })).rejects.toThrow('the price of local');

  fillTheDisk();
  await expect(start()).rejects.toThrow(/5 MiB free.*partitur clean --all/);
  expect(model.requests).toEqual([]);
});

test('a disk that fills up pauses the run before the next task, which then resumes', async () => {
  const second = { blocked_by: ['a'], script: [[write('b', ''), complete()]] };
  const { start, resume } = await stage({
    members: ['alice'],
    tasks: { a: { read_only: true }, b: second },
  });

  const run = await start({ team: 1 });
  fillTheDisk();
  expect((await run.ended).pause.message).toContain('5 MiB free');

  statfsSync.mockReset();
  expect((await (await resume()).ended).outcome).toBe('done');
});
