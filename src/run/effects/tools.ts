import { CALL_ERRORS } from '../../../machines/call/wording.ts';
import { listed } from '../../../machines/shared/addresses.ts';
import type { ToolOutput } from '../../../machines/shared/calls.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import { BlockedError, messageOf } from '../../../machines/shared/errors.ts';
import { find } from '../../../machines/shared/select.ts';
import { clip } from '../../../machines/shared/text.ts';
import { unlessAborted } from '../../model/unless-aborted.ts';
import type { Operation } from '../../policy/judge.ts';
import { suggestRule } from '../../policy/suggest.ts';
import { probeSandbox } from '../../workspace/sandbox/probe.ts';
import type { WorkspaceCall } from '../../workspace/workspace.ts';
import { type EffectContext, type Handlers, judgeNow } from './context.ts';
import { unseenInstructions } from './unseen-instructions.ts';

/** The built-in tools stay well below this. It bounds what a program's own tool returns. */
const OUTPUT_CHARACTERS = 250_000;

function actionOf(
  { agent, call, name }: Effect<'tool.judge' | 'tool.run'>,
  context: EffectContext,
) {
  return context.toolbox.action(name, context.conversations.of(agent).toolInput(call));
}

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
  const workspace = async (call: WorkspaceCall) =>
    place
      ? context.workspace.runTool(id, place, call, signal)
      : { text: CALL_ERRORS.noLease, isError: true };

  const output = await tool.run(input, { agent, task, view, signal, workspace });
  const file = output.isError ? undefined : tool.touches?.(input);
  if (!file) return output;

  // The tool has done its work, so nothing here may make it look failed.
  const instructions = await unseenInstructions(file, effect, context).catch(() => '');
  return { ...output, text: output.text + instructions };
}

export const toolEffects: Handlers<'tool.judge' | 'tool.run'> = {
  async 'tool.judge'(effect, context) {
    const { tool, input } = actionOf(effect, context);
    const operation = tool.operation?.(input) ?? { tool: tool.name };

    const judgement = await judgeNow(operation, context);
    if (judgement.verdict === 'deny') return { type: 'JUDGED', ...judgement };
    if (judgement.verdict === 'allow') return { type: 'JUDGED', verdict: 'allow' };

    const rule = (await suggestRule(operation)) ?? null;
    const probe = judgement.verdict === 'noSandbox' ? await probeSandbox() : undefined;
    return {
      type: 'JUDGED',
      ...(probe && 'problem' in probe && probe),
      verdict: judgement.verdict,
      operation: describe(operation, input),
      rule,
    };
  },

  async 'tool.run'(effect, context) {
    const { signal, workspace } = context;

    // A tool that ignores its signal must not hold up a shutdown.
    const { text, isError } = await unlessAborted(run(effect, context), signal).catch((error) => {
      // No agent can mend this, so the run pauses.
      if (error instanceof BlockedError && !signal.aborted) throw error;
      return { text: signal.aborted ? CALL_ERRORS.interrupted : messageOf(error), isError: true };
    });

    return { type: 'FINISHED', text: clip(workspace.mask(text), OUTPUT_CHARACTERS), isError };
  },
};
