import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { unlessMissing } from '../../store/disk.ts';
import { runAsUser, type User } from './as-user.ts';
import { emptyTree, resolveCommit } from './commits.ts';
import { withFolders } from './provided.ts';
import { changedFiles, type Repository } from './repository.ts';
import { git, spawnGit } from './run.ts';

export type Squashed =
  /** `rewritten` names the files that a hook changed in the commit. */
  { kind: 'committed'; commit: string; rewritten: string[] } | { kind: 'refused'; output: string };

/**
 * Commits the files of `commit` on `head` with the user's own `git commit`. That runs in their
 * checkout, where hooks find their tools, and on an index without their staged edits. `checkOut`
 * moves the checkout to `commit`. If git refuses, the files and the index are put back.
 */
export async function commitAsUser(
  repository: Repository,
  user: User,
  change: { head: string | null; commit: string; message: string },
  checkOut: () => Promise<void>,
): Promise<Squashed> {
  const { root } = repository;
  const { head, commit, message } = change;
  const where = ['rev-parse', '--path-format=absolute', '--git-path', 'index'];
  const index = (await git(root, where)).stdout.trimEnd();
  const paths = await changedFiles(repository, head ?? (await emptyTree(repository)), commit);
  const scratch = fs.mkdtempSync(join(tmpdir(), 'partitur-squash-'));

  try {
    const restoreIndex = saveFiles(dirname(index), ['index'], join(scratch, 'git'));
    const restoreFiles = saveFiles(root, paths, join(scratch, 'files'));
    await checkOut();

    let made = head;
    let output: string;
    try {
      const back = head ? ['HEAD', head, commit] : ['-d', 'HEAD', commit];
      await spawnGit(root, ['update-ref', '-m', 'partitur: squash', ...back]);

      // A copy keeps what the index knows of the files, and of a sparse checkout.
      const env = { GIT_INDEX_FILE: join(scratch, 'index') };
      fs.copyFileSync(index, env.GIT_INDEX_FILE);
      await spawnGit(root, ['read-tree', '--reset', commit], { env });

      const argv = ['git', 'commit', '--quiet', '--file=-'];
      ({ output } = await runAsUser(user, argv, { env, input: message }));
      made = await resolveCommit(repository, 'HEAD');
    } finally {
      if (made === head) {
        restoreFiles();
        restoreIndex();
      }
    }
    if (!made || made === head) return { kind: 'refused', output };

    const rewritten = await changedFiles(repository, commit, made);
    if (rewritten.length > 0) {
      const reset = ['reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul', made];
      await spawnGit(root, ['--literal-pathspecs', ...reset], { input: rewritten.join('\0') });
    }
    return { kind: 'committed', commit: made, rewritten };
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

/** Keeps these files byte for byte, since a hook may rewrite them. Returns what puts them back. */
function saveFiles(root: string, paths: string[], copies: string): () => void {
  const statOf = (path: string) => unlessMissing(() => fs.lstatSync(join(root, path)));
  const isFolder = (path: string) => statOf(path)?.isDirectory();
  const partsOf = (path: string) => withFolders(path).map((part) => part.replace(/\/$/, ''));
  // Below a link, a path means some other file.
  const isFile = (path: string) =>
    isFolder(path) === false && partsOf(path).slice(0, -1).every(isFolder);

  const absent = [...new Set(paths.flatMap(partsOf))].filter((path) => !isFolder(path));
  const saved = paths.filter(isFile).map((path, number) => {
    const [file, copy] = [join(root, path), `${copies}-${number}`];
    const link = statOf(path)?.isSymbolicLink() && fs.readlinkSync(file, 'buffer');
    if (!link) fs.copyFileSync(file, copy, fs.constants.COPYFILE_FICLONE);
    return { file, copy, link };
  });

  return () => {
    for (const path of paths.filter(isFile)) fs.unlinkSync(join(root, path));
    for (const path of absent.sort().reverse().filter(isFolder)) {
      if (fs.readdirSync(join(root, path)).length === 0) fs.rmdirSync(join(root, path));
    }
    for (const { file, copy, link } of saved) {
      fs.mkdirSync(dirname(file), { recursive: true });
      if (link) fs.symlinkSync(link, file);
      else fs.copyFileSync(copy, file, fs.constants.COPYFILE_FICLONE);
    }
  };
}
