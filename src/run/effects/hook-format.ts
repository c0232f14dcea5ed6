import { isAbsolute, relative } from 'node:path';
import * as z from 'zod';
import type { HookOutcome } from '../../../machines/shared/hooks.ts';
import type { HookResult } from '../../workspace/workspace.ts';

/** Claude Code's format for what goes into a hook and what comes out. */

type Fields = Record<string, unknown>;

const FILE_FIELDS = { path: 'file_path', old_text: 'old_string', new_text: 'new_string' };

/** Our names of fields, and theirs. */
const FIELD_NAMES = new Map<string, Record<string, string>>([
  ['read_file', FILE_FIELDS],
  ['write_file', FILE_FIELDS],
  ['edit_file', FILE_FIELDS],
  ['grep', { ignore_case: '-i', context: '-C' }],
  ['bash', { background: 'run_in_background' }],
]);

const fields = z.record(z.string(), z.unknown());
const words = z.string().optional().catch(undefined);

const outputSchema = z.object({
  continue: z.unknown().optional(),
  stopReason: words,
  systemMessage: words,
  decision: words,
  reason: words,
  hookSpecificOutput: z
    .object({
      permissionDecision: words,
      permissionDecisionReason: words,
      additionalContext: words,
      updatedInput: fields.optional().catch(undefined),
    })
    .catch({}),
});

function renamed(input: Fields, names: [string, string][]): Fields {
  const byName = new Map(names);
  return Object.fromEntries(
    Object.entries(input).map(([name, value]) => [byName.get(name) ?? name, value]),
  );
}

export function toolInputOf(tool: string, input: unknown): Fields {
  const { timeout_s, ...rest } = fields.parse(input);
  const theirs = renamed(
    tool === 'bash' ? rest : fields.parse(input),
    Object.entries(FIELD_NAMES.get(tool) ?? {}),
  );
  return tool === 'bash' && timeout_s ? { ...theirs, timeout: Number(timeout_s) * 1000 } : theirs;
}

/** The arguments that a hook gave back, as the tool takes them. */
export function ourInputOf(tool: string, theirs: Fields, root: string): Fields {
  const names = FIELD_NAMES.get(tool);
  if (!names) return theirs;

  const { timeout, ...input } = renamed(
    theirs,
    Object.entries(names).map(([our, their]) => [their, our]),
  );
  const { path } = input;
  return {
    ...input,
    ...(typeof timeout === 'number' && { timeout_s: timeout / 1000 }),
    ...(typeof path === 'string' && isAbsolute(path) && { path: relative(root, path) || '.' }),
  };
}

export function toolResponseOf(tool: string, input: Fields, text: string): Fields {
  if (tool === 'bash') return { stdout: text, stderr: '', interrupted: false };
  return {
    ...('file_path' in input && { filePath: input.file_path }),
    success: true,
    content: text,
  };
}

/** What one hook decided. `forUser` is its own message, or why it counted for nothing. */
export function readOutcome({
  code,
  stdout,
  stderr,
}: HookResult): HookOutcome & { forUser?: string | undefined } {
  if (code === 2) return { decision: 'block', text: stderr.trim() };
  if (code !== 0) {
    const cause = code === null ? 'ran out of time' : `exited with ${code}`;
    return {
      decision: 'go',
      text: '',
      forUser: `It ${cause}, which blocks nothing. ${stderr.trim()}`,
    };
  }

  const output = outputSchema.safeParse(jsonIn(stdout)).data;
  if (!output) return { decision: 'go', text: '' };

  const { permissionDecision, permissionDecisionReason, additionalContext, updatedInput } =
    output.hookSpecificOutput;
  const isBlocked = permissionDecision === 'deny' || output.decision === 'block';
  const mild = permissionDecision === 'ask' ? 'ask' : 'go';
  const decision = output.continue === false ? 'stop' : isBlocked ? 'block' : mild;
  const reasons =
    decision === 'go' ? [] : [output.stopReason, permissionDecisionReason, output.reason];

  return {
    decision,
    text: [...reasons, additionalContext].filter(Boolean).join('\n'),
    ...(updatedInput && { input: updatedInput }),
    forUser: output.systemMessage,
  };
}

/** Undefined for any other text. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
