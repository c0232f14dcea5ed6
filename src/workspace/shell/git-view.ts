import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { isWithin } from '../../store/disk.ts';
import { withoutCredentials } from '../git/credentials.ts';
import type { Repository } from '../git/repository.ts';
import { fields, spawnGit } from '../git/run.ts';
import type { Environment } from './environment.ts';
import { type Mount, readOnly, spellings } from './mounts.ts';
import { isSystem } from './toolchains.ts';

/** What git needs in the sandbox in order to behave as it does for the user. */
export interface GitView {
  /** In order: a later mount covers an earlier one. */
  mounts: Mount[];
  env: Environment;
}

/** The user's files that decide what a commit holds, by setting and by default name. */
const USER_FILES = { 'core.excludesfile': 'ignore', 'core.attributesfile': 'attributes' };

export async function gitViewOf(
  { root, commonDir }: Omit<Repository, 'head'>,
  cacheDir: string,
): Promise<GitView> {
  const files = await userFiles(root);
  const env: Environment = { GIT_CONFIG_COUNT: String(files.length) };
  for (const [index, { setting, path }] of files.entries()) {
    env[`GIT_CONFIG_KEY_${index}`] = setting;
    env[`GIT_CONFIG_VALUE_${index}`] = path;
  }

  const stores = [commonDir, ...borrowedBy(join(commonDir, 'objects'))];
  const mounts = [
    ...files.filter(({ path }) => !isSystem(path)).map(({ path }) => readOnly(path)),
    ...stores.flatMap(spellings).map(readOnly),
    ...checkoutsWithin(commonDir).map((path): Mount => ['--tmpfs', path]),
    ...safeConfig(commonDir, cacheDir),
  ];
  return { mounts, env };
}

async function userFiles(root: string): Promise<{ setting: string; path: string }[]> {
  const args = ['config', '-z', '--path', '--get-regexp', '^core\\.(excludes|attributes)file$'];
  const entries = fields((await spawnGit(root, args, { accept: 'any' })).stdout);
  const folder = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git');

  return Object.entries(USER_FILES)
    .map(([setting, name]) => {
      const given = entries.findLast((entry) => entry.startsWith(setting));
      return {
        setting,
        path: resolve(root, given?.slice(setting.length + 1) ?? join(folder, name)),
      };
    })
    .filter(({ path }) => fs.existsSync(path) && fs.statSync(path).isFile());
}

/** A clone made with `--reference` or `--shared` borrows objects, and so may its lender. */
function borrowedBy(objects: string): string[] {
  const stores = new Set([objects]);

  for (const store of stores) {
    for (const line of linesOf(join(store, 'info/alternates'))) {
      if (/objects\/?$/.test(line)) stores.add(resolve(store, line));
    }
  }
  return [...stores].slice(1);
}

/** People who clone with `--bare` often keep their checkouts in the repository's own folder. */
function checkoutsWithin(commonDir: string): string[] {
  const notes = join(commonDir, 'worktrees');

  return (fs.existsSync(notes) ? fs.readdirSync(notes) : [])
    .flatMap((name) => linesOf(join(notes, name, 'gitdir')).map((to) => resolve(notes, name, to)))
    .filter((pointer) => isWithin(commonDir, pointer) && fs.existsSync(pointer))
    .map((pointer) => dirname(pointer));
}

function safeConfig(commonDir: string, cacheDir: string): Mount[] {
  const config = join(commonDir, 'config');
  const text = fs.readFileSync(config, 'utf8');
  const safe = withoutCredentials(text);
  if (safe === text) return [];

  const copy = join(cacheDir, 'gitconfig');
  fs.mkdirSync(cacheDir, { recursive: true, mode: 0o700 });
  fs.writeFileSync(copy, safe, { mode: 0o600 });
  return [['--ro-bind', copy, config]];
}

function linesOf(file: string): string[] {
  return fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').filter(Boolean) : [];
}
