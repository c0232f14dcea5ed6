import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { complete, inTurn, write } from '../../src/testing/index.ts';
import { requestsOf } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { intercepted, pathsOf } from './support.ts';

const BIN = join(import.meta.dirname, '../../dist/partitur.js');

/** A run that a bad key has paused, with one file written and not yet submitted. */
async function pausedInMidWork() {
  const finish = ({ heard }) =>
    heard.includes('worktree was lost') ? [write('a.txt', 'again'), complete()] : complete();
  const team = await stage({
    members: ['alice'],
    tasks: { work: { script: [write('a.txt', 'a'), inTurn({ status: 401 }, finish)] } },
  });
  const { branch, base } = await team.run({ team: 1, sandbox: 'off' });

  return {
    ...team,
    ...(await pathsOf(team)),
    branch,
    base,
    async expectToFinish(content = 'a') {
      expect(await team.cli('resume').ended).toMatchObject({ code: 0, stderr: '' });
      expect(team.repo.git('show', `${branch}:a.txt`)).toBe(content);
    },
  };
}

function editLines(path, edit) {
  const lines = fs.readFileSync(path, 'utf8').split('\n');
  edit(lines);
  fs.writeFileSync(path, lines.join('\n'));
}

describe('the journal', () => {
  test('guarantee 20: a torn last record is dropped', async () => {
    const run = await pausedInMidWork();
    fs.truncateSync(run.journal, fs.statSync(run.journal).size - 10);

    expect(await run.cli('status').ended).toMatchObject({ code: 0 });
    await run.expectToFinish();
  });

  test.each([
    [
      'a changed byte',
      (lines) => lines.splice(3, 1, lines[3].replace('"time":1', '"time":2')),
      'damaged at line 4',
    ],
    ['a missing record', (lines) => lines.splice(3, 1), 'damaged at line 4'],
    [
      'a newer format',
      (lines) => lines.splice(0, 1, lines[0].replace(/\d+/, '99')),
      'Upgrade Partitur',
    ],
  ])(
    'guarantee 20: %s is reported with exit code 2, and the file is left alone',
    async (_, edit, message) => {
      const run = await pausedInMidWork();
      editLines(run.journal, edit);
      const damaged = fs.readFileSync(run.journal);

      const endings = await Promise.all([run.cli('resume').ended, run.cli('status').ended]);

      for (const { code, stderr } of endings) {
        expect(code).toBe(2);
        expect(stderr).toContain(message);
        expect(stderr).toContain(run.journal);
      }
      expect(fs.readFileSync(run.journal)).toEqual(damaged);
    },
  );

  test('guarantee 19: a disk that fills stops the run with exit code 3, and it resumes once there is room', async () => {
    const run = await pausedInMidWork();
    const { size } = fs.statSync(run.journal);

    // A limit on the size of files, in KiB, refuses a write as a full disk does.
    const limited = `ulimit -f ${Math.floor(size / 1024)}; exec "$@"`;
    const { status, stderr } = spawnSync(
      'bash',
      ['-c', limited, 'bash', process.execPath, BIN, 'resume'],
      { cwd: run.repo.root, env: run.env, encoding: 'utf8' },
    );

    expect(status).toBe(3);
    expect(stderr).toContain(`Cannot write ${run.journal}`);
    expect(fs.statSync(run.journal).size).toBe(size);
    await run.expectToFinish();
  });
});

test('a checkpoint that is stale or missing changes nothing', async () => {
  const run = await pausedInMidWork();
  const stale = fs.readFileSync(run.checkpoint);
  fs.rmSync(run.checkpoint);

  await run.expectToFinish();
  fs.writeFileSync(run.checkpoint, stale);

  expect(await (await run.open()).glance()).toMatchObject({ outcome: 'done' });
  const asked = run.model.requests.length;
  await run.expectToFinish();
  expect(run.model.requests).toHaveLength(asked);
});

describe('git', () => {
  test('guarantee 19: a deleted worktree is rebuilt, and its owner is told once', async () => {
    const run = await pausedInMidWork();
    fs.rmSync(join(run.directory, 'worktrees'), { recursive: true });

    await run.expectToFinish('again');

    expect(
      requestsOf(run, 'alice')
        .at(-1)
        .heard.match(/worktree was lost/g),
    ).toHaveLength(1);
    expect(run.repo.git('status', '--porcelain')).toBe('');
  });

  test('guarantee 19: the owner of a rebuilt worktree is told even if the run crashes first', async () => {
    const run = await pausedInMidWork();
    fs.rmSync(run.worktree, { recursive: true });

    const journal = intercepted(run.directory, () => Promise.reject(new Error('Crash.')));
    await expect(run.resume({}, { journal })).rejects.toThrow('Crash.');

    await run.expectToFinish('again');
  });

  test('guarantee 19: lock files that a killed git left behind do not stop the run', async () => {
    const run = await pausedInMidWork();
    const id = (await run.open()).id;

    run.repo.write({
      '.git/worktrees/slot-1/index.lock': '',
      '.git/worktrees/slot-1/HEAD.lock': '',
      [`.git/refs/heads/${run.branch}.lock`]: '',
      [`.git/refs/partitur/${id}/candidate.lock`]: '',
      [`.git/refs/partitur/${id}/tasks/work/1.lock`]: '',
    });

    await run.expectToFinish();
  });

  test('guarantee 19: a branch that was moved pauses the run with exit code 3, until it is put back', async () => {
    const run = await pausedInMidWork();
    const theirs = run.repo.commit({ 'theirs.txt': 'theirs' });
    run.repo.git('branch', '--force', run.branch, theirs);

    expect(await run.cli('resume').ended).toMatchObject({
      code: 3,
      stdout: expect.stringContaining(`git branch --force ${run.branch} ${run.base}`),
    });
    expect(run.repo.git('rev-parse', run.branch)).toBe(theirs);

    run.repo.git('branch', '--force', run.branch, run.base);
    await run.expectToFinish();
  });

  test('guarantee 19: a branch that is checked out pauses the run with exit code 3, until it is left', async () => {
    const run = await pausedInMidWork();
    run.repo.git('switch', run.branch);

    expect(await run.cli('resume').ended).toMatchObject({
      code: 3,
      stdout: expect.stringContaining(`is checked out in ${run.repo.root}`),
    });
    expect(run.repo.git('rev-parse', 'HEAD')).toBe(run.base);

    run.repo.git('switch', 'main');
    await run.expectToFinish();
  });

  test('guarantee 19: a run does not end as done while its branch is somewhere else', async () => {
    const afterwards = inTurn({ status: 401 }, 'Done.');
    const team = await stage({
      members: ['alice'],
      tasks: { work: { script: [[write('a.txt', 'a'), complete()]] } },
      lead: ({ mail }) => (mail.some(({ type }) => type === 'result') ? afterwards() : ''),
    });
    const { branch, tip } = await team.run({ team: 1 });
    team.repo.git('branch', '--delete', '--force', branch);

    expect(await team.cli('resume').ended).toMatchObject({
      code: 3,
      stdout: expect.stringContaining(`git branch --force ${branch} ${tip}`),
    });

    team.repo.git('branch', '--force', branch, tip);
    expect(await team.cli('resume').ended).toMatchObject({ code: 0 });
  });
});
