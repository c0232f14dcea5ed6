import * as z from 'zod';
import { modelId } from '../../machines/shared/model-ids.ts';
import type { MemberSpec, TaskSpec } from '../../machines/shared/work.ts';

/** The shapes that models and programs share. Limits are far above real use. */

export const text = z.string().max(200_000).regex(/\S/, 'must not be blank');
export const line = z.string().max(500).regex(/\S/, 'must not be blank');
export const command = z.string().max(10_000).regex(/\S/, 'must not be blank');

/** Ids end up in addresses, envelopes and git refs. */
export const slug = z.string().regex(/^\w[\w-]{0,79}$/, 'use up to 80 letters, digits, "-" or "_"');

const role = z
  .string()
  .regex(/^[^\p{C}\s]([^\p{C}\s]| ){0,79}$/u, 'use a short name such as "developer"')
  .transform((name) => name.normalize().toLowerCase());

export const globs = z.array(z.string().min(1).max(4_096)).max(1_000);

export const taskSchema = z.strictObject({
  id: slug.describe('A short slug.'),
  subject: line.describe('One line, fit for a commit subject.'),
  description: text.describe('Stands alone: files, interfaces, and how to tell that it is done.'),
  blocked_by: z.array(slug).max(1_000).optional(),
  role: role.optional().describe('Only a teammate with this role may take it.'),
  read_only: z.boolean().optional().describe('Changes no file; the result is the product.'),
  check: command
    .optional()
    .describe("Must pass on the merged tree, even on a red base. The run's check needs no naming."),
  may_change: globs.optional().describe('Globs of existing tests that it may change or delete.'),
  size: z
    .int()
    .min(1)
    .max(100)
    .optional()
    .describe('Relative effort, default 1. Long work starts first.'),
  wake_lead: z.boolean().optional().describe('Wake you with its result at once.'),
});

export type TaskInput = z.input<typeof taskSchema>;

export function toTaskSpec(task: z.output<typeof taskSchema>): TaskSpec {
  return {
    id: task.id,
    subject: task.subject,
    description: task.description,
    blockedBy: [...new Set(task.blocked_by)],
    role: task.role ?? null,
    readOnly: task.read_only ?? false,
    check: task.check ?? null,
    wakeLead: task.wake_lead ?? false,
    size: task.size ?? 1,
    ...(task.may_change && { mayChange: task.may_change }),
  };
}

export const memberSchema = z.strictObject({
  name: z.string().max(200),
  role: role.describe('A role that the repository defines, or any label such as "developer".'),
  read_only: z.boolean().optional(),
  require_plan: z.boolean().optional().describe('Each task needs an approved plan first.'),
  model: line.optional().describe("Leave out for the user's choice."),
  fresh_context: z.boolean().optional().describe('Forgets each task before the next.'),
});

export type MemberInput = z.input<typeof memberSchema>;

export function toMemberSpec(member: z.output<typeof memberSchema>): MemberSpec {
  return {
    name: member.name,
    role: member.role,
    readOnly: member.read_only ?? false,
    requirePlan: member.require_plan ?? false,
    freshContext: member.fresh_context ?? false,
    model: member.model && member.model !== 'inherit' ? modelId(member.model) : null,
  };
}
