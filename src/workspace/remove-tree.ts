import { execFile } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { promisify } from 'node:util';

/** Deletes a file or a folder, also one that a tool made read-only, as Go does with its modules. */
export async function removeTree(path: string): Promise<void> {
  const remove = () => rm(path, { recursive: true, force: true });

  await remove().catch(async () => {
    await promisify(execFile)('find', [path, '-type', 'd', '-exec', 'chmod', 'u+rwx', '{}', ';']);
    await remove();
  });
}
