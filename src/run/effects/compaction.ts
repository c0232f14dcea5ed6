import type { Effect } from '../../../machines/shared/effects.ts';
import { inert } from '../../../machines/shared/envelope.ts';
import type { Fault } from '../../../machines/shared/model.ts';
import { clip } from '../../../machines/shared/text.ts';
import { ask } from '../../model/ask.ts';
import { SUMMARY_REQUEST } from '../../model/prompts/teammate.ts';
import { readReply, textOf } from '../../model/reply.ts';
import { Transcript } from '../../model/transcript.ts';
import { briefingOf, identityOf } from '../../views/briefing.ts';
import { frozenOf } from '../frozen.ts';
import type { EffectContext, Handlers } from './context.ts';

const TAIL_CHARACTERS = 40_000;
const PENDING_CHARACTERS = 160_000;

/** These faults say nothing about the conversation, so a later try may still get a summary. */
const WORTH_ANOTHER_TRY: Fault['kind'][] = ['throttled', 'transient', 'account', 'aborted'];

/** Who the agent is and what it is for. A subagent has only its prompt. */
function purposeOf({ agent, member }: Effect<'model.summarise'>, context: EffectContext): string {
  const { conversations, view } = context;
  return agent === member ? identityOf(view, member) : (conversations.of(agent).opening ?? '');
}

/** After an overflow the conversation itself cannot be sent, so its tail goes as plain text. */
function shortened(effect: Effect<'model.summarise'>, context: EffectContext) {
  const { agent, profile } = effect;
  const { conversations, view } = context;
  const whole = conversations.of(agent);
  const short = new Transcript(frozenOf(view).profiles[profile]);

  short.add({ kind: 'text', text: purposeOf(effect, context) });
  short.add({ kind: 'text', text: inert(whole.asText(Math.floor(whole.bytes / 3))) });
  return short;
}

/** The first message of the new conversation. With no summary, the old one's tail stands in. */
function freshStart(effect: Effect<'model.summarise'>, summary: string, context: EffectContext) {
  const { agent, member } = effect;
  const { conversations, view } = context;
  const whole = conversations.of(agent);

  const pending = whole.unanswered();
  const room = Math.floor(whole.bytes / 4);
  const tail = () => {
    const text = whole.asText(pending.length + Math.min(TAIL_CHARACTERS, Math.floor(room / 2)));
    return text.slice(0, text.length - pending.length);
  };

  const parts = [
    purposeOf(effect, context),
    summary
      ? `Your conversation grew too long and starts over here. Your summary of it:\n${inert(summary)}`
      : `Your conversation grew too long and starts over here. This is how it ended:\n${inert(tail())}`,
    agent === member && briefingOf(view, member),
    pending &&
      `Results and mail that you have not yet acted on:\n${inert(clip(pending, Math.min(room, PENDING_CHARACTERS)))}`,
  ];
  return parts.filter(Boolean).join('\n\n');
}

export const compactionEffects: Handlers<'model.summarise'> = {
  async 'model.summarise'(effect, context) {
    const { agent, model, maxTokens, overflowed } = effect;
    const { conversations, signal } = context;

    const conversation = overflowed ? shortened(effect, context) : conversations.of(agent);
    const request = { model, maxTokens, conversation, postscript: SUMMARY_REQUEST };
    const response = await ask(context.model, request, signal);
    const { bill } = response;

    if ('fault' in response && WORTH_ANOTHER_TRY.includes(response.fault.kind)) {
      return { type: 'FAULTED', fault: response.fault, bill };
    }

    const summary = 'content' in response ? textOf(readReply(response.content)) : '';
    const text = freshStart(effect, summary, context);
    return { type: 'COMPACTED', text, summarised: summary !== '', bill };
  },
};
