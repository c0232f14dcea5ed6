import { execFile } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { promisify } from 'node:util';

/** Deletes a file or a folder, also one that a tool made read-only, as Go does with its modules. */
export async function removeTree(path: string | Buffer): Promise<void> {
  const remove = () => rm(path, { recursive: true, force: true });

  await remove().catch(async () => {
    const args = [String(path), '-type', 'd', '-exec', 'chmod', 'u+rwx', '{}', ';'];
    await promisify(execFile)('find', args, { env: { PATH: process.env.PATH } });
    await remove();
  });
}
