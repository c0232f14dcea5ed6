import { cpSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bash, complete, read, write } from '../../src/testing/index.ts';
import { exits } from '../jobs/support.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { tempDir } from '../support/repo.ts';
import { callsOf, never, until } from '../support/script.ts';
import { command, stage } from '../support/team.ts';
import { solo, writeProgram } from './support.ts';

test('a repository that was moved resumes its run with the work in progress, and a copy has no runs', async () => {
  let waits = true;
  const script = [
    bash('echo work > a.txt'),
    () => (waits ? never() : [bash('git status --short'), complete()]),
  ];
  const team = await stage(solo(script));
  const run = await team.start({ team: 1, allow: ['Bash'] });
  await until(() => callsOf(team, 'ann').length > 0);
  await run.leave();

  const [moved, copy] = ['moved', 'copy'].map((name) => join(team.repo.scratch, name));
  const cli = (cwd, ...args) => command(args, { cwd, env: team.env });
  cpSync(team.repo.root, copy, { recursive: true });
  expect((await exits(2, cli(copy, 'status'))).stderr).toContain('has no runs');

  renameSync(team.repo.root, moved);
  waits = false;
  expect((await exits(0, cli(moved, 'runs'))).stdout).toContain(run.id);
  await exits(0, cli(moved, 'resume'));
  await exits(2, cli(copy, 'status'));
  await exits(0, cli(moved, 'land'));

  expect((await exits(0, cli(moved, 'diff'))).stdout).toContain('+work');
  expect((await exits(0, cli(moved, 'clean'))).stdout).toContain('slot-1');
});

describe.runIf(needsBubblewrap('filters in the sandbox'))('a required filter', () => {
  /** A stand-in for git-crypt, which looks for its key where `key` says. */
  async function encrypted(key, script) {
    const team = await stage(solo(script));
    const { repo, env } = team;
    const programs = tempDir();
    writeProgram(
      programs,
      'crypt',
      `test -f "${key}" || { echo "crypt: no key" >&2; exit 1; }; tr a-z n-za-m`,
    );
    env.PATH = repo.env.PATH = `${programs}:${env.PATH}`;
    env.HOME = repo.env.HOME;

    repo.write({ '.git/crypt/key': '', '../home/key': '' });
    for (const [name, value] of Object.entries({
      smudge: 'crypt',
      clean: 'crypt',
      required: 'true',
    })) {
      repo.git('config', `filter.crypt.${name}`, value);
    }
    repo.commit({
      '.gitattributes': '*.vault filter=crypt\n',
      'a.vault': 'PASSWORD=open-sesame\n',
    });
    return team;
  }

  test('works both ways, and what it protects reaches no model', async () => {
    const script = [
      [read('a.vault'), write('b.vault', 'plain\n'), bash('touch a.vault; git status --short')],
      complete(),
    ];
    const team = await encrypted('$(git rev-parse --git-dir)/crypt/key', script);

    const run = team.cli(
      'run',
      'Add it.',
      '--json',
      '--team',
      '1',
      '--check',
      'grep -q sesame a.vault',
    );
    await exits(0, run);

    expect(team.repo.git('show', `${run.events()[0].branch}:b.vault`)).toBe('cynva');
    expect(callsOf(team, 'ann').map(({ text }) => text.trim())).toEqual([
      '1\tPASSWORD=[masked secret]',
      expect.anything(),
      '?? b.vault',
    ]);
  });

  test('that cannot work in the sandbox is refused by doctor and run, before any call', async () => {
    const { cli, model, repo } = await encrypted('$HOME/key', []);
    const refusal = /filter "crypt", which a\.vault needs.*--sandbox off.*crypt: no key/s;

    expect((await exits(1, cli('doctor'))).stdout).toMatch(refusal);
    expect((await exits(2, cli('run', 'Add it.'))).stderr).toMatch(refusal);
    await exits(0, cli('doctor', '--sandbox', 'off'));
    expect(model.requests).toEqual([]);
    expect(repo.git('worktree', 'list').split('\n')).toHaveLength(1);
  });
});
