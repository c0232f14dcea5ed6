import * as z from 'zod';
import type { ToolOutput } from '../../../machines/shared/calls.ts';
import type { CheckResult, Submission, WorkspaceCall } from '../../workspace/workspace.ts';
import { termSchema } from '../git/fence.ts';

/** Changes whenever a coordinator and a worker of different versions would misread each other. */
export const JOB_FORMAT = 2;

const commit = z.string().regex(/^[0-9a-f]{40,64}$/);
const texts = z.array(z.string());
const lease = z.object({ slot: z.int().positive(), task: z.string(), attempt: z.int() });
const setup = z
  .object({ command: z.string(), network: z.boolean(), detected: z.literal(true).optional() })
  .nullable();
// The coordinator has parsed the input against the tool's own schema.
const call = z.custom<WorkspaceCall>((value) => typeof value === 'object' && value !== null);

const operationSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('warm'), tip: commit, setup }),
  z.object({ kind: z.literal('open'), lease, tip: commit, setup }),
  z.object({ kind: z.literal('restore'), lease, tip: commit, setup }),
  z.object({ kind: z.literal('sync'), lease, tip: commit, setup }),
  z.object({ kind: z.literal('tool'), lease, id: z.string(), call }),
  z.object({ kind: z.literal('snapshot'), lease }),
  z.object({ kind: z.literal('commit'), lease, message: z.string() }),
  z.object({ kind: z.literal('close'), lease }),
  z.object({
    kind: z.literal('check'),
    commit,
    commands: z.array(z.string()),
    setup,
    options: z.object({ fromScratch: z.boolean(), timeoutMs: z.number() }).partial().optional(),
  }),
  /** The owner lets go of the run, in all slots. */
  z.object({ kind: z.literal('leave') }),
]);

export const runIdSchema = z.string().regex(/^\w[\w-]*$/);

export const runSchema = z.object({
  id: runIdSchema,
  sandbox: z.enum(['auto', 'off']),
  /** The policy has let commands through because they are contained, so they must be. */
  isSandboxed: z.boolean(),
  maxHeavy: z.int().positive(),
  copyIncludes: z.boolean(),
  base: commit.optional(),
  /** A worker takes the variables' values from its own environment, and forwards its own ports. */
  grants: z
    .object({ env: texts, forward: z.array(z.int()), allow: texts, setupAllow: texts, deny: texts })
    .optional(),
});

/** All that a worker is ever told. It holds no key and no address. */
export const requestSchema = z.object({
  format: z.literal(JOB_FORMAT),
  run: runSchema,
  slot: z.int().nonnegative(),
  /** When the slot was given to this worker. */
  term: termSchema,
  operation: operationSchema,
});

export type WorkRequest = z.infer<typeof requestSchema>;
export type RunSpec = WorkRequest['run'];
export type Kind = WorkRequest['operation']['kind'];
export type Operation<K extends Kind = Kind> = Extract<WorkRequest['operation'], { kind: K }>;

/** Work travels through git. A result only says where to find it. */
export interface Results {
  warm: null;
  open: null;
  restore: { rebuilt: boolean };
  sync: { conflicts: string[] };
  /** `isSaved` is false if only this worker may have the call's changes, and null if it has none. */
  tool: ToolOutput & { isSaved: boolean | null };
  snapshot: null;
  commit: Exclude<Submission, { kind: 'committed' }> | { kind: 'committed' };
  close: null;
  check: CheckResult[];
  leave: null;
}
