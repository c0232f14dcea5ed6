import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** Copies a folder with its links and modes. Where the disk can share blocks, that costs nothing. */
export async function copyTree(from: string, to: string, signal?: AbortSignal): Promise<void> {
  await promisify(execFile)('cp', ['-a', '--reflink=auto', '-T', '--', from, to], {
    env: { PATH: process.env.PATH },
    signal,
  });
}
