import { CALL_ERRORS } from '../../../machines/call/wording.ts';
import { at, listed } from '../../../machines/shared/addresses.ts';
import type { ToolOutput } from '../../../machines/shared/calls.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import { BlockedError, messageOf } from '../../../machines/shared/errors.ts';
import { find, settingsOf, the } from '../../../machines/shared/select.ts';
import { clip } from '../../../machines/shared/text.ts';
import { learntTraitsOf, modelOf } from '../../../machines/turn/next-call.ts';
import { unlessAborted } from '../../model/unless-aborted.ts';
import { judgeAgentCall } from '../../policy/agent-call.ts';
import type { Operation } from '../../policy/judge.ts';
import { suggestRule } from '../../policy/suggest.ts';
import { userSkillOf } from '../../workspace/files/user-skills.ts';
import { probeSandbox } from '../../workspace/sandbox/probe.ts';
import type { WorkspaceCall } from '../../workspace/workspace.ts';
import { actionOf } from './action.ts';
import type { EffectContext, Handlers } from './context.ts';
import { hookEffects } from './hooks.ts';
import { unseenInstructions } from './unseen-instructions.ts';

/** The built-in tools stay well below this. It bounds what a program's own tool returns. */
const OUTPUT_CHARACTERS = 250_000;

/** The exact operation, as the user is asked about it. */
function describe(operation: Operation, input: unknown): string {
  if (!('command' in operation)) return `${operation.tool} ${JSON.stringify(input)}`;

  const reach = { network: 'with the network: ', host: 'outside the sandbox: ', none: '' };
  return reach[operation.access ?? 'none'] + operation.command;
}

async function run(effect: Effect<'tool.run'>, context: EffectContext): Promise<ToolOutput> {
  const { agent, place } = effect;
  const { id, view, signal } = context;
  const { tool, input } = actionOf(effect, context);

  const task = find(view, listed.taskOf(agent))?.context.id ?? null;
  const workspace = async (call: WorkspaceCall) => {
    if (!place) return { text: CALL_ERRORS.noLease, isError: true };

    // The user's own skills are on this machine, as the tip is, and on no worker.
    const where = userSkillOf(call) ? { tip: the(view, 'merge-queue').context.tip } : place;
    return context.workspace.runTool(id, where, call, signal);
  };

  const output = await tool.run(input, { agent, task, view, signal, workspace });
  const file = output.isError ? undefined : tool.touches?.(input);
  if (!file || file.startsWith('~/')) return output;

  // The tool has done its work, so nothing here may make it look failed.
  const instructions = await unseenInstructions(file, effect, context).catch(() => '');
  return { ...output, text: output.text + instructions };
}

function asSeenBy(agent: string, output: ToolOutput, { view }: EffectContext): ToolOutput {
  const turn = output.images && find(view, at.turn(agent));
  if (!turn || learntTraitsOf(view, modelOf(view, turn.context)).sees) return output;

  const text = `${output.text}\n[Not shown: your model is not known to take images]`;
  return { text, isError: output.isError };
}

function operationOf(effect: Effect<'tool.judge'>, context: EffectContext) {
  if (effect.isOnlyAsked && effect.name !== 'bash') {
    return { operation: { tool: effect.name }, input: effect.input };
  }

  const { tool, input } = actionOf(effect, context);
  return { operation: tool.operation?.(input) ?? { tool: tool.name }, input };
}

async function judgeCall(operation: Operation, { view, workspace }: EffectContext) {
  const { allow, deny, ask = [], sandbox } = settingsOf(view);
  const missing = sandbox === 'off' ? 'off' : 'unavailable';
  const containment = sandbox !== 'off' && (await workspace.isSandboxed()) ? 'sandboxed' : missing;

  return judgeAgentCall(operation, { allow, deny, ask, containment });
}

export const toolEffects: Handlers<`tool.${string}`> = {
  ...hookEffects,

  async 'tool.judge'(effect, context) {
    if (!effect.isOnlyAsked && !context.toolbox.has(effect.name)) {
      return { type: 'JUDGED', verdict: 'deny', reason: 'This tool is no longer available.' };
    }

    const { operation, input } = operationOf(effect, context);

    const judgement = await judgeCall(operation, context);
    if (judgement.verdict === 'deny') return { type: 'JUDGED', ...judgement };

    const because =
      effect.hookAsks === undefined ? judgement.because : `a hook asks. ${effect.hookAsks}`.trim();
    if (judgement.verdict === 'allow' && !because) return { type: 'JUDGED', verdict: 'allow' };

    const rule = because || effect.isOnlyAsked ? null : ((await suggestRule(operation)) ?? null);
    const probe = judgement.verdict === 'noSandbox' ? await probeSandbox() : undefined;
    return {
      type: 'JUDGED',
      ...(probe &&
        'problem' in probe && {
          problem: probe.problem + (because ? ` No rule can allow it: ${because}.` : ''),
        }),
      verdict: judgement.verdict === 'noSandbox' ? 'noSandbox' : 'ask',
      operation: describe(operation, input) + (because ? `\n(Asked because ${because})` : ''),
      rule,
    };
  },

  async 'tool.run'(effect, context) {
    const { signal, workspace } = context;

    // A tool that ignores its signal must not hold up a shutdown.
    const output = await unlessAborted(run(effect, context), signal).catch((error): ToolOutput => {
      // No agent can mend this, so the run pauses.
      if (error instanceof BlockedError && !signal.aborted) throw error;
      return { text: signal.aborted ? CALL_ERRORS.interrupted : messageOf(error), isError: true };
    });

    const { text, ...rest } = asSeenBy(effect.agent, output, context);
    return { type: 'FINISHED', ...rest, text: clip(workspace.mask(text), OUTPUT_CHARACTERS) };
  },
};
