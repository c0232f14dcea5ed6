import * as z from 'zod';
import { runIdSchema } from './work-requests.ts';

/** What an operator's commands ask of one worker, apart from any run's jobs. */
export const upkeepSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('describe') }),
  z.object({ kind: z.literal('unsaved'), run: runIdSchema }),
  z.object({ kind: z.literal('delete'), run: runIdSchema }),
]);

export type Upkeep<K = string> = Extract<z.infer<typeof upkeepSchema>, { kind: K }>;

export interface WorkerDescription {
  version: string;
  /** The flags by which its operator allows more than the sandbox. */
  allows: string[];
  /** The runs that it serves now. */
  runs: string[];
  /** How many jobs it is doing. */
  jobs: number;
}

export interface UpkeepResults {
  describe: WorkerDescription;
  /** The worktrees with files that are saved nowhere, each with the reason. */
  unsaved: string[];
  delete: null;
}
