import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

export type Files = Record<string, string | Uint8Array>;

/** A fresh folder, removed when the current test ends. */
export function tempDir(): string {
  const directory = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'partitur-test-')));
  onTestFinished(() => fs.rmSync(directory, { recursive: true, force: true, maxRetries: 3 }));
  return directory;
}

export function writeFiles(root: string, files: Files): void {
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), content);
  }
}

/**
 * A scratch repository on `main` with `files` as its first commit, or with no commit for `null`.
 * Call it inside a test: it is removed when the test ends.
 */
export function createRepo(files: Files | null = { 'README.md': '# Sample\n' }) {
  const scratch = tempDir();
  const root = join(scratch, 'repo');
  const home = join(scratch, 'home');
  fs.mkdirSync(root);
  fs.mkdirSync(home);

  /** For child processes: nothing of the developer's, so no keys and no git settings. */
  const env = {
    PATH: process.env.PATH ?? '',
    HOME: home,
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    PARTITUR_HOME: join(scratch, 'state'),
  };

  /** Runs git in the repository and returns its trimmed output. Throws when git fails. */
  const git = (...args: string[]): string =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd: root,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();

  const write = (changes: Files) => writeFiles(root, changes);
  const read = (path: string) => fs.readFileSync(join(root, path), 'utf8');

  /** Writes the files, commits everything and returns the commit. */
  const commit = (changes: Files, message = 'Change files'): string => {
    write(changes);
    git('add', '--all');
    git('commit', '--quiet', '--allow-empty', '--message', message);
    return git('rev-parse', 'HEAD');
  };

  git('init', '--quiet', '--initial-branch=main', '--template=');
  if (files) commit(files, 'Start the project');

  return { root, scratch, env, git, write, read, commit };
}
