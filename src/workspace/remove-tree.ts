import { execFile } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { promisify } from 'node:util';

/** Deletes a file or a folder, also one that a tool made read-only, as Go does with its modules. */
export async function removeTree(path: string | Buffer): Promise<void> {
  const remove = () => rm(path, { recursive: true, force: true });

  // A failed `rm` goes on in its other branches, so `find` may lose files under its hands.
  await remove().catch(() => unlockTree(String(path)).then(remove, remove));
}

/** Gives the owner back the right to read files and to change folders. It follows no link. */
export async function unlockTree(path: string): Promise<void> {
  const folders = ['-type', 'd', '!', '-perm', '-700', '-exec', 'chmod', 'u+rwx', '{}', ';'];
  const files = ['-type', 'f', '!', '-perm', '-400', '-exec', 'chmod', 'u+r', '{}', ';'];

  await promisify(execFile)('find', [path, ...folders, '-o', ...files], {
    env: { PATH: process.env.PATH },
  });
}
