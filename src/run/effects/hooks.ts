import { isAbsolute, posix, relative } from 'node:path';
import * as z from 'zod';
import { at } from '../../../machines/shared/addresses.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import { BlockedError, messageOf } from '../../../machines/shared/errors.ts';
import {
  type Hook,
  type HookOutcome,
  hookNameOf,
  hooksFor,
} from '../../../machines/shared/hooks.ts';
import { publish } from '../../../machines/shared/outbox.ts';
import { find, noteOf, settingsOf, the } from '../../../machines/shared/select.ts';
import { clip, headline } from '../../../machines/shared/text.ts';
import type { Lease, Place } from '../../../machines/shared/work.ts';
import { brokenRule } from '../../policy/judge.ts';
import { deniedPaths } from '../../policy/paths.ts';
import type { HookCall, HookResult, Workspace } from '../../workspace/workspace.ts';
import { actionOf } from './action.ts';
import type { EffectContext, Handlers } from './context.ts';
import { jsonIn, ourInputOf, readOutcome, toolInputOf, toolResponseOf } from './hook-format.ts';

const MAX_FEEDBACK = 10_000;

const resultSchema = z.object({
  code: z.number().nullable(),
  stdout: z.string(),
  stderr: z.string(),
  root: z.string(),
}) satisfies z.ZodType<HookResult>;

/** What the user has heard, for each run by its workspace. A broken hook fails at every call. */
const reported = new WeakMap<Workspace, Set<string>>();

interface Trigger {
  agent: string;
  place: Place;
  input: HookCall['input'];
}

/** `couldNotRun` says that the block is the runtime's: a guard that has not run has not agreed. */
type Outcome = HookOutcome & { root?: string; couldNotRun?: boolean };

async function runHook(
  hook: Hook,
  id: string,
  { agent, place, input }: Trigger,
  context: EffectContext,
): Promise<Outcome> {
  const { view, workspace, signal } = context;
  const common = {
    session_id: `${the(view, 'run').context.id}-${agent}`,
    transcript_path: '/dev/null',
    permission_mode: 'default',
    hook_event_name: hook.event,
  };
  const incoming = 'lease' in place ? noteOf(view, 'incoming', place.lease.task) : undefined;
  const call = {
    command: hook.command,
    timeoutMs: hook.timeoutMs,
    needsSandbox: await workspace.isSandboxed(),
    base: incoming?.commit ?? noteOf(view, 'caughtUp')?.base,
    input: { ...common, ...input },
  };

  const { text } = await workspace
    .runTool(id, place, { name: 'hook', input: call }, signal)
    .catch((error) => {
      if (error instanceof BlockedError && !signal.aborted) throw error;
      return { text: messageOf(error) };
    });

  // Anything but a bare result is an error, or news of a worktree that was lost.
  const result = resultSchema.safeParse(jsonIn(text)).data;
  if (!result) {
    const cause = text.replace(/\n\{.*$/, '').trim();
    return { decision: 'block', text: `The hook could not run. ${cause}`, couldNotRun: true };
  }

  const { forUser, ...outcome } = readOutcome(result);
  if (forUser) await report(hook, agent, headline(forUser, 400), context);
  return { ...outcome, root: result.root };
}

async function report(
  { event, command }: Hook,
  from: string,
  message: string,
  context: EffectContext,
) {
  const heard = reported.get(context.workspace) ?? new Set();
  const key = `${command}\0${message}`;
  if (heard.has(key)) return;

  reported.set(context.workspace, heard.add(key));
  await context.tell([publish({ type: 'hook_reported', from, hook: event, command, message })]);
}

/** Runs them in turn, until one objects. */
async function runHooks(hooks: Hook[], trigger: Trigger, context: EffectContext): Promise<Outcome> {
  const distinct = new Map(hooks.map((hook) => [hook.command, hook]));
  let all: Outcome = { decision: 'go', text: '' };

  for (const [index, hook] of [...distinct.values()].entries()) {
    const one = await runHook(hook, `${context.id}/hook-${index}`, trigger, context);
    const text = clip([all.text, one.text].filter(Boolean).join('\n'), MAX_FEEDBACK);

    all = { ...all, ...one, text, decision: one.decision === 'go' ? all.decision : one.decision };
    if (all.decision === 'block' || all.decision === 'stop') break;
  }
  return all;
}

/** A condition that cannot be read lets the hook run. */
async function fitsCondition(
  { condition }: Hook,
  tool: string,
  input: Record<string, unknown>,
  root: string,
) {
  const [, name, pattern] = /^([\w-]+)(?:\((.*)\))?$/s.exec(condition?.trim() ?? '') ?? [];
  if (!name) return true;

  const { command, file_path: path } = input;
  const isAnEdit = name === 'Edit' && tool === 'write_file';
  if (name !== hookNameOf(tool) && !isAnEdit && !tool.startsWith(`${name}__`)) return false;

  try {
    if (pattern && tool === 'bash') {
      return Boolean(await brokenRule({ tool, command: String(command) }, [`Bash(${pattern})`]));
    }
    if (!pattern || typeof path !== 'string' || /^(~|\/\/)/.test(pattern)) return true;

    const inside = isAbsolute(path) ? relative(root, path) : posix.normalize(path);
    return Boolean((await deniedPaths([`Read(${pattern})`])).ruleAgainst('read', inside));
  } catch {
    return true;
  }
}

async function runToolHooks(
  event: 'PreToolUse' | 'PostToolUse',
  effect: Effect<'tool.preHook' | 'tool.postHook'>,
  context: EffectContext,
): Promise<Outcome> {
  const { agent, call, name, place } = effect;
  if (!place) return { decision: 'block', text: 'The hook has no worktree to run in.' };

  const tool_input = toolInputOf(name, actionOf(effect, context).input);
  const input = {
    tool_name: hookNameOf(name),
    tool_input,
    tool_use_id: call,
    ...('result' in effect && { tool_response: toolResponseOf(name, tool_input, effect.result) }),
  };

  const hooks: Hook[] = [];
  for (const hook of hooksFor(settingsOf(context.view).hooks, event, name)) {
    if (await fitsCondition(hook, name, tool_input, context.root)) hooks.push(hook);
  }
  const outcome = await runHooks(hooks, { agent, place, input }, context);
  if (event === 'PostToolUse' || !outcome.input) return { ...outcome, input: undefined };

  const rewritten = ourInputOf(name, { ...tool_input, ...outcome.input }, outcome.root ?? '');
  context.toolbox.action(name, rewritten);
  return { ...outcome, input: rewritten };
}

function toolHooks(event: 'PreToolUse' | 'PostToolUse') {
  return async (effect: Effect<'tool.preHook' | 'tool.postHook'>, context: EffectContext) => {
    const { decision, text, input } = await runToolHooks(event, effect, context).catch(
      (error): Outcome => {
        if (error instanceof BlockedError) throw error;
        return {
          decision: 'block',
          text: `The hook's answer cannot be used: ${clip(messageOf(error), 2_000)}`,
        };
      },
    );
    return { type: 'HOOKED' as const, decision, text, ...(input && { input }) };
  };
}

export const hookEffects: Handlers<'tool.preHook' | 'tool.postHook'> = {
  'tool.preHook': toolHooks('PreToolUse'),
  'tool.postHook': toolHooks('PostToolUse'),
};

/** What the `TaskCompleted` hooks have against a hand-in, if anything. */
export async function objectionToHandIn(
  lease: Lease,
  context: EffectContext,
): Promise<Outcome | undefined> {
  const { view } = context;
  const hooks = hooksFor(settingsOf(view).hooks, 'TaskCompleted', '');
  const agent = find(view, at.task(lease.task))?.context.owner ?? '';
  const task = noteOf(view, 'task', lease.task);
  const input = {
    task_id: lease.task,
    task_subject: task?.subject,
    task_description: task?.description,
    teammate_name: agent,
  };

  const outcome = await runHooks(hooks, { agent, place: { lease }, input }, context);
  return outcome.decision === 'block' || outcome.decision === 'stop' ? outcome : undefined;
}
