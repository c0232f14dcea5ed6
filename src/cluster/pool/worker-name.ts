import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { makePrivateDirectory } from '../../store/disk.ts';
import { RecordFile } from '../../workspace/record-file.ts';

/** The name of whoever works in this folder. It lasts as long as the worktrees there do. */
export function workerNameIn(directory: string): string {
  makePrivateDirectory(directory);

  const file = new RecordFile(join(directory, 'worker.json'), z.string());
  const id = file.value ?? randomBytes(4).toString('hex');
  if (!file.value) file.set(id);
  return `${hostname()}-${id}`;
}
