import { realpathSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { UsageError } from '../../../machines/shared/errors.ts';
import { listOf } from '../../../machines/shared/text.ts';
import { listFiles, type Repository } from '../../workspace/git/repository.ts';

export interface Selection {
  /** Globs, from the working directory. One that begins with `!` leaves files out. */
  each?: string[];
  /** Paths, from the working directory. */
  files?: string[];
}

/** The files of `commit` that the user means, from the repository's root and each once. */
export async function selectFiles(
  repository: Repository,
  commit: string,
  { each = [], files = [], cwd = process.cwd() }: Selection & { cwd?: string },
): Promise<string[]> {
  const { default: picomatch } = await import('picomatch');
  const here = realpathSync(cwd);
  const committed = await listFiles(repository, commit);

  const matching = (glob: string) => {
    const matches = picomatch(glob || '.', { dot: true });
    return committed.filter((file) => matches(relative(here, resolve(repository.root, file))));
  };
  const hint = 'A batch takes committed files; --include-unsaved adds the others.';

  const listed = files.map((file) => relative(repository.root, resolve(here, file)));
  const known = new Set(committed);
  const missing = listed.filter((file) => !known.has(file));
  if (missing.length > 0) throw new UsageError(`No such files: ${listOf(missing, 10)}. ${hint}`);

  const matched = each
    .filter((glob) => !glob.startsWith('!'))
    .flatMap((glob) => {
      const found = matching(glob);
      if (found.length === 0) throw new UsageError(`No file matches "${glob}". ${hint}`);
      return found;
    });
  const excluded = new Set(
    each.filter((glob) => glob.startsWith('!')).flatMap((glob) => matching(glob.slice(1))),
  );

  const chosen = [...new Set([...listed, ...matched])].filter((file) => !excluded.has(file));
  if (chosen.length === 0) {
    throw new UsageError('The batch has no files. Name some with --each GLOB or --list FILE.');
  }
  return chosen;
}
