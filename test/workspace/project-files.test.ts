import { execSync } from 'node:child_process';
import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { loadUserRules } from '../../src/project/nested-instructions.ts';
import { loadRules } from '../../src/project/rules.ts';
import { withUserFiles } from '../../src/project/user-files.ts';
import { filesAt, filesOnDisk } from '../../src/workspace/project-files.ts';
import { tempDir, writeFiles } from '../support/repo.ts';
import { isolatedRepo } from './git/support.ts';

/** Returns how many git processes have started since. */
function countGit() {
  const bin = tempDir();
  const git = String(execSync('command -v git')).trim();
  writeFiles(bin, { log: '', git: `#!/bin/sh\nprintf x >> ${bin}/log\nexec ${git} "$@"\n` });
  chmodSync(join(bin, 'git'), 0o755);
  vi.stubEnv('PATH', `${bin}:${process.env.PATH}`);
  return () => readFileSync(join(bin, 'log')).length;
}

const rule = (name) => [`.claude/rules/${name}.md`, `---\npaths: ${name}/**\n---\nRule ${name}`];
const NAMES = Array.from({ length: 30 }, (_, number) => `r${number + 10}`);

test('the rules of a commit share their git processes, also beside links that lead nowhere', async () => {
  const repo = isolatedRepo(Object.fromEntries(NAMES.map(rule)));
  const links = { 'a.md': '/öut\nside', 'b.md': 'gone.md', 'c.md': 'c.md', 'd.md': 'r10.md' };
  for (const [name, target] of Object.entries(links)) {
    symlinkSync(target, join(repo.root, '.claude/rules', name));
  }
  const commit = repo.commit({});
  const started = countGit();

  const rules = await loadRules(filesAt(repo, commit), () => {});

  expect(rules.map(({ globs }) => globs.join())).toEqual([
    ...['', '', ''],
    ...['r10', ...NAMES].map((name) => `${name}/**`),
  ]);
  // Two list the folder, and two read its files.
  expect(started()).toBe(4);
});

test('one git process tells which rules of the checkout are ignored', async () => {
  const repo = isolatedRepo({ '.gitignore': 'r17.md\n', ...Object.fromEntries(NAMES.map(rule)) });
  const started = countGit();

  const own = await loadUserRules(withUserFiles(filesOnDisk(repo.root)), () => {});

  expect(own.map(({ globs }) => globs)).toEqual([['r17/**']]);
  expect(started()).toBe(1);
});
