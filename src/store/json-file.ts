import { chmodSync } from 'node:fs';
import { LowSync } from 'lowdb';
import { JSONFileSync } from 'lowdb/node';
import type { z } from 'zod';
import { PRIVATE_FILE } from './disk.ts';

/** Replaces the file in one step. lowdb never syncs, so it must hold nothing that cannot be lost. */
export function writeJsonFile(path: string, data: object): void {
  new LowSync(new JSONFileSync<object>(path), data).write();
  chmodSync(path, PRIVATE_FILE);
}

/** The file's content, or undefined when it is missing, unreadable or not of that shape. */
export function readJsonFile<T>(path: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(new JSONFileSync(path).read());
  } catch {
    return undefined;
  }
}
