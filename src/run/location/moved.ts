import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_FILE, unlessMissing } from '../../store/disk.ts';
import { isRun } from '../../store/home.ts';
import { runRef } from '../../workspace/git/refs.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { spawnGit } from '../../workspace/git/run.ts';

/** In a run's folder: the git folder that it was last run in. */
const NOTE = 'repository';

export function noteRepository({
  directory,
  repository,
}: {
  directory: string;
  repository: Repository;
}): void {
  unlessMissing(() =>
    writeFileSync(join(directory, NOTE), repository.commonDir, { mode: PRIVATE_FILE }),
  );
}

/** Whether the run with this folder was started or resumed on this host. */
export function wasRunHere(directory: string): boolean {
  return existsSync(join(directory, NOTE));
}

async function runsWithRefs(cwd: string, gitDir: string): Promise<string[]> {
  const listing = [
    `--git-dir=${gitDir}`,
    'for-each-ref',
    '--format=%(refname)',
    runRef('*', 'base'),
  ];
  const { stdout } = await spawnGit(cwd, listing, { accept: 'any' });
  return stdout.match(/(?<=^refs\/partitur\/)[\w-]+(?=\/base$)/gm) ?? [];
}

/**
 * The folders, by id, of runs that this repository had under another path. Its refs name them. A
 * copy has those refs too, so a run stays with the place that it was run in while that has them.
 */
export async function movedRuns(home: string, own: string, { root, commonDir }: Repository) {
  const others = (unlessMissing(() => readdirSync(join(home, 'runs'))) ?? [])
    .map((name) => join(home, 'runs', name))
    .filter((folder) => folder !== own);
  const moved = new Map<string, string>();
  if (others.length === 0) return moved;

  for (const id of await runsWithRefs(root, commonDir)) {
    const folder = !isRun(own, id) && others.find((other) => isRun(other, id));
    if (!folder) continue;

    const last = unlessMissing(() => readFileSync(join(folder, id, NOTE), 'utf8'));
    const stays =
      last &&
      last !== commonDir &&
      existsSync(last) &&
      (await runsWithRefs(root, last)).includes(id);
    if (!stays) moved.set(id, join(folder, id));
  }
  return moved;
}
