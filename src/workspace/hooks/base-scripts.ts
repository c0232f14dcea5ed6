import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { blobsOf } from '../git/blobs.ts';
import type { Repository } from '../git/repository.ts';
import { fields, spawnGit } from '../git/run.ts';
import { filesAt } from '../project-files.ts';
import { scriptsOf } from '../protection/scripts.ts';

const HOOKS_FOLDER = '.claude/hooks';
const ROOT =
  /\$CLAUDE_PROJECT_DIR\b|\$\{CLAUDE_PROJECT_DIR\b[^}]*\}|\$\(git rev-parse --show-toplevel\)/g;

/** These say how the project is built, which is a task's to change. */
const RECIPE = /(^|\/)(package\.json|(GNU)?makefile|justfile)$/i;

/** The scripts that a hook runs, as the base commit has them. */
export interface BaseScripts {
  /** The files, and the folders under `.claude`, that stand in for the worktree's own. */
  places: string[];
  files: { path: string; mode: string; bytes: Buffer }[];
}

export async function baseScriptsOf(
  command: string,
  repository: Repository,
  base: string,
): Promise<BaseScripts> {
  const committed = filesAt(repository, base);
  const plain = (text: string) => text.replace(ROOT, '.').replace(/\buv run\b/g, 'python');
  const isInside = (path: string) => !/^(\/|\.\.?(\/|$))/.test(path) && !RECIPE.test(path);
  const read = async (path: string) =>
    isInside(path) ? plain((await committed.read(path).catch(() => '')) ?? '') : null;

  const named = [...(await scriptsOf(plain(command), read)).files].filter(isInside);
  const folders = [
    HOOKS_FOLDER,
    ...named.map(posix.dirname).filter((path) => path.startsWith('.claude/')),
  ];

  const listing = ['--literal-pathspecs', 'ls-tree', '-r', '-z', base, '--', ...folders, ...named];
  const entries = fields((await spawnGit(repository.root, listing)).stdout).flatMap((line) => {
    const [, mode = '', id, path = ''] = /^(\d+) blob (\w+)\t(.*)$/s.exec(line) ?? [];
    const folder = folders.toSorted().find((one) => path.startsWith(`${one}/`));
    const place = folder ?? (named.includes(path) && mode !== '120000' ? path : undefined);
    return id && place ? { id, path, mode, place } : [];
  });

  const blobs = await blobsOf(
    repository,
    entries.map(({ id }) => id),
  );

  return {
    places: [...new Set(entries.map(({ place }) => place))],
    files: entries.map(({ path, mode }, position) => ({
      path,
      mode,
      bytes: blobs[position] as Buffer,
    })),
  };
}

/** Each run of a hook gets a copy, since many write logs beside themselves. */
export function writeScripts({ files }: BaseScripts, folder: string): void {
  for (const { path, mode, bytes } of files) {
    const file = join(folder, path);
    mkdirSync(dirname(file), { recursive: true });

    if (mode === '120000') symlinkSync(bytes, file);
    else writeFileSync(file, bytes, { mode: mode === '100755' ? 0o755 : 0o644 });
  }
}
