import { join } from 'node:path';
import * as z from 'zod';
import { makePrivateDirectory } from '../../store/disk.ts';
import { readJsonFile, writeJsonFile } from '../../store/json-file.ts';
import type { RouteOptions } from './remote.ts';

/** The remote and base that the user named for a run stand, so that later commands find its request. */

const FILE = 'pull-request.json';
const schema = z.object({ remote: z.string().optional(), base: z.string().optional() });

export function choiceFor(directory: string, { remote, base }: RouteOptions): RouteOptions {
  const earlier = readJsonFile(join(directory, FILE), schema);
  return { remote: remote ?? earlier?.remote, base: base ?? earlier?.base };
}

export function keepChoice(directory: string, choice: RouteOptions): void {
  makePrivateDirectory(directory);
  writeJsonFile(join(directory, FILE), choice);
}
