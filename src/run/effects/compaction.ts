import type { Effect } from '../../../machines/shared/effects.ts';
import { inert } from '../../../machines/shared/envelope.ts';
import type { Fault } from '../../../machines/shared/model.ts';
import type { Notes } from '../../../machines/shared/notes.ts';
import { byteLength, clip } from '../../../machines/shared/text.ts';
import { ask } from '../../model/ask.ts';
import { SUMMARY_REQUEST } from '../../model/prompts/teammate.ts';
import { readReply, textOf } from '../../model/reply.ts';
import { Transcript } from '../../model/transcript.ts';
import { briefingOf, identityOf } from '../../views/briefing.ts';
import { frozenOf } from '../frozen.ts';
import type { EffectContext, Handlers } from './context.ts';

const TAIL_CHARACTERS = 40_000;
const PENDING_CHARACTERS = 160_000;

/** Each setback keeps a quarter. A short conversation counts as this long, so that mail stays whole. */
const SHORT_BYTES = 64_000;
const SHRINKAGE = 4;

/** Whether a later try, or one with the tail alone, may still get a summary. */
function isWorthAnotherTry({ kind }: Fault, wasTheTail: boolean): boolean {
  if (kind === 'overflow') return !wasTheTail;
  return ['throttled', 'transient', 'account', 'aborted'].includes(kind);
}

type ModelEffect = Effect<'model.call' | 'model.summarise'>;

function isAMember({ profile }: ModelEffect): boolean {
  return profile !== 'subagent' && profile !== 'reviewer';
}

/** Who the agent is and what it is for. One who is no member has only its prompt. */
function purposeOf(effect: ModelEffect, { conversations, view }: EffectContext): string {
  const { agent } = effect;
  return isAMember(effect) ? identityOf(view, agent) : (conversations.of(agent).opening ?? '');
}

export function conversationFrom(texts: string[], effect: ModelEffect, { view }: EffectContext) {
  const conversation = new Transcript(frozenOf(view).profiles[effect.profile]);
  for (const text of texts) conversation.add({ kind: 'text', text });
  return conversation;
}

/** The first message of the new conversation. With no summary, the old one's tail stands in. */
export function freshStart(
  { summary, room }: Notes['compaction'],
  effect: ModelEffect,
  context: EffectContext,
): string {
  const whole = context.conversations.of(effect.agent);
  const pending = whole.unanswered();
  const tail = () => {
    const text = whole.asText(pending.length + Math.min(TAIL_CHARACTERS, Math.floor(room / 2)));
    return text.slice(0, text.length - pending.length);
  };

  const parts = [
    purposeOf(effect, context),
    summary
      ? `Your conversation grew too long and starts over here. Your summary of it:\n${inert(clip(summary, room))}`
      : `Your conversation grew too long and starts over here. This is how it ended:\n${inert(tail())}`,
    isAMember(effect) && briefingOf(context.view, effect.agent),
    pending &&
      `Results and mail that you have not yet acted on:\n${inert(clip(pending, Math.min(room, PENDING_CHARACTERS)))}`,
  ];
  return parts.filter(Boolean).join('\n\n');
}

export const compactionEffects: Handlers<'model.summarise'> = {
  async 'model.summarise'(effect, context) {
    const { agent, model, maxTokens, effort, showsThinking, overflowed, setbacks } = effect;
    const whole = context.conversations.of(agent);

    // The summary and what is pending share the room.
    const shrunk = Math.max(whole.bytes, SHORT_BYTES) / SHRINKAGE ** Math.max(1, setbacks);
    const room = Math.floor(Math.min(effect.room / 2, shrunk));

    // After an overflow the conversation itself cannot be sent, so its tail goes as plain text.
    const texts = () => [purposeOf(effect, context), inert(whole.asText(Math.floor(room * 1.5)))];
    const conversation = overflowed ? conversationFrom(texts(), effect, context) : whole;

    const request = { model, maxTokens, effort, showsThinking, conversation };
    const response = await ask(
      context.model,
      { ...request, postscript: SUMMARY_REQUEST },
      context.signal,
    );
    const { bill } = response;

    if ('fault' in response && isWorthAnotherTry(response.fault, overflowed)) {
      return { type: 'FAULTED', fault: response.fault, bill };
    }

    const summary = 'content' in response ? textOf(readReply(response.content)) : '';
    const bytes = byteLength(freshStart({ summary, room }, effect, context));
    return { type: 'COMPACTED', summary, room, bytes, bill };
  },
};
