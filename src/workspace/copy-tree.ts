import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const FLAGS = process.platform === 'darwin' ? ['-a', '-c'] : ['-a', '--reflink=auto', '-T'];

/** Copies a folder to a new path, with its links and modes. Where the disk can share blocks, that costs nothing. */
export async function copyTree(from: string, to: string): Promise<void> {
  await promisify(execFile)('cp', [...FLAGS, '--', from, to], {
    env: { PATH: process.env.PATH },
  });
}
