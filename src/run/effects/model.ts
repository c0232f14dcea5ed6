import { at } from '../../../machines/shared/addresses.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import { tokensOf } from '../../../machines/shared/model.ts';
import { find, noteOf } from '../../../machines/shared/select.ts';
import type { Signal, ToolCall } from '../../../machines/shared/signals.ts';
import { byteLength } from '../../../machines/shared/text.ts';
import { learntTraitsOf } from '../../../machines/turn/next-call.ts';
import { ask } from '../../model/ask.ts';
import { faultOfArguments } from '../../model/call-arguments.ts';
import type { CallPart } from '../../model/conversation.ts';
import { leastAdded } from '../../model/least-tokens.ts';
import { callsOf, readReply, textOf } from '../../model/reply.ts';
import type { Operation } from '../../policy/judge.ts';
import { conversationFrom, freshStart } from './compaction.ts';
import { type EffectContext, type Handlers, judgeNow } from './context.ts';
import { judgeLastStep } from './progress.ts';

type Call = Effect<'model.call'>;

/** Made afresh for each try, so that it holds the mail that has just been read. */
function restartOf(effect: Call, context: EffectContext): Signal<'REPLIED'>['restart'] {
  const compaction = effect.isShortened && noteOf(context.view, 'compaction', effect.agent);
  if (!compaction) return undefined;

  return { text: freshStart(compaction, effect, context), summarised: compaction.summary !== '' };
}

async function parse(
  call: CallPart,
  { agent, profile }: Call,
  context: EffectContext,
): Promise<ToolCall> {
  const isAllowed = async (operation: Operation) =>
    (await judgeNow(operation, context)).verdict === 'allow';
  const parsed = await context.toolbox.parse(call, profile, { agent, isAllowed });

  const { id, name, digest } = parsed;
  const error = faultOfArguments(call.input);
  return error ? { kind: 'invalid', id, name, digest, error } : parsed;
}

export const modelEffects: Handlers<'model.call'> = {
  async 'model.call'(effect, context) {
    const { agent, model, maxTokens, effort, showsThinking, cacheLifetime } = effect;
    const { conversations, view, signal } = context;

    const restart = restartOf(effect, context);
    const conversation = restart
      ? conversationFrom([restart.text], effect, context)
      : conversations.of(agent);

    const onText = (delta: string) => context.onText(agent, delta);
    const onThought = (delta: string) => context.onThought(agent, delta);
    const request = { model, maxTokens, effort, showsThinking, conversation, onText, onThought };

    const response = await ask(context.model, { ...request, cacheLifetime }, signal);
    if ('fault' in response) return { type: 'FAULTED', fault: response.fault, bill: response.bill };

    const { content, continues, bill } = response;
    const reply = readReply(content);
    const calls = await Promise.all(callsOf(reply).map((call) => parse(call, effect, context)));
    const lastStep = await judgeLastStep(agent, { calls, continues, restart }, context);

    const isFirst = find(view, at.turn(agent))?.context.tokens === 0;
    const size =
      tokensOf(bill.usage) === bill.usage.output
        ? { promptBytes: conversation.bytes + byteLength(JSON.stringify(content)) }
        : // An empty reply is not stored, so the same turn is sent again.
          !learntTraitsOf(view, model).isClaude &&
          content.length > 0 && { leastAdded: leastAdded(conversation, isFirst) };

    const text = textOf(reply);
    return { type: 'REPLIED', content, text, calls, continues, bill, lastStep, restart, ...size };
  },
};
