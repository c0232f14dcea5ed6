import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { unlessMissing } from '../../store/disk.ts';
import { digestOf } from '../digest.ts';

/**
 * Links to the user's git folders: the repository's, and its submodules'. In the sandbox a worktree
 * covers the user's checkout, and those folders with it. So a private git folder borrows from them
 * through a link's path, which means the same inside and outside.
 */
export function linkToStore(links: string, gitDir: string): string {
  const link = join(links, digestOf(gitDir));
  if (!fs.lstatSync(link, { throwIfNoEntry: false })) {
    fs.mkdirSync(links, { recursive: true, mode: 0o700 });
    fs.symlinkSync(gitDir, link);
  }
  return link;
}

export function linkedStores(links: string): string[] {
  return (unlessMissing(() => fs.readdirSync(links)) ?? []).map((name) => join(links, name));
}

/** A clone made with `--reference` or `--shared` borrows objects, and so may its lender. */
export function borrowedBy(gitDir: string): string[] {
  const stores = new Set([unlessMissing(() => fs.realpathSync(join(gitDir, 'objects'))) ?? gitDir]);

  for (const store of stores) {
    for (const line of linesOf(join(store, 'info/alternates'))) {
      if (/objects\/?$/.test(line)) stores.add(resolve(store, line));
    }
  }
  return [...stores].slice(1);
}

export function linesOf(file: string): string[] {
  return (unlessMissing(() => fs.readFileSync(file, 'utf8')) ?? '').split('\n').filter(Boolean);
}
