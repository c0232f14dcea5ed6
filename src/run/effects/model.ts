import type { TextBlock, ToolUseBlock } from '@anthropic-ai/sdk/resources/messages';
import type { Effect } from '../../../machines/vocabulary/effects.ts';
import { clip } from '../../../machines/vocabulary/text.ts';
import type { Block } from '../../../machines/vocabulary/transcript.ts';
import { inert } from '../../../machines/wording/envelope.ts';
import { Conversation } from '../../model/conversation.ts';
import { SUMMARY_REQUEST } from '../../model/prompts/teammate.ts';
import type { Operation } from '../../policy/judge.ts';
import { briefingOf, identityOf } from '../../views/briefing.ts';
import { frozenOf } from '../frozen.ts';
import { type Handlers, judgeNow, type Performance } from './services.ts';

const TAIL_CHARACTERS = 40_000;
const PENDING_CHARACTERS = 160_000;

function textOf(content: Block[]): string {
  const blocks = content.filter((block): block is TextBlock => block.type === 'text');
  return blocks
    .map(({ text }) => text)
    .join('\n')
    .trim();
}

/** Who the agent is and what it is for. A subagent has only its prompt. */
function purposeOf({ agent, member }: Effect<'model.summarise'>, performance: Performance): string {
  const { conversations, view } = performance;
  return agent === member ? identityOf(view, member) : (conversations.of(agent).opening ?? '');
}

/** After an overflow the conversation itself cannot be sent, so its tail goes as plain text. */
function shortened(effect: Effect<'model.summarise'>, performance: Performance) {
  const { agent, profile } = effect;
  const { conversations, view } = performance;
  const whole = conversations.of(agent);
  const short = new Conversation(frozenOf(view).profiles[profile]);

  short.add({ kind: 'text', text: purposeOf(effect, performance) });
  short.add({ kind: 'text', text: inert(whole.asText(Math.floor(whole.bytes / 3))) });
  return short;
}

export const modelEffects: Handlers<'model.call' | 'model.summarise'> = {
  async 'model.call'({ agent, profile, model, maxTokens }, performance) {
    const { conversations, toolbox, signal, onText } = performance;
    const conversation = conversations.of(agent);

    const request = {
      model,
      maxTokens,
      conversation,
      onText: (delta: string) => onText(agent, delta),
    };
    const outcome = await performance.model.call(request, signal);
    const bill = { usage: outcome.usage, unconfirmed: outcome.unconfirmed };
    if ('fault' in outcome) return { type: 'FAULTED', fault: outcome.fault, bill };

    const { content, continues } = outcome;
    const isAllowed = async (operation: Operation) =>
      (await judgeNow(operation, performance)).verdict === 'allow';
    const calls = await Promise.all(
      content
        .filter((block): block is ToolUseBlock => block.type === 'tool_use')
        .map((use) => toolbox.parse(use, profile, { agent, isAllowed })),
    );

    return { type: 'REPLIED', content, text: textOf(content), calls, continues, bill };
  },

  async 'model.summarise'(effect, performance) {
    const { agent, member, model, maxTokens, overflowed } = effect;
    const { conversations, view, signal } = performance;
    const whole = conversations.of(agent);

    const conversation = overflowed ? shortened(effect, performance) : whole;
    const request = { model, maxTokens, conversation, postscript: SUMMARY_REQUEST };
    const outcome = await performance.model.call(request, signal);
    const bill = { usage: outcome.usage, unconfirmed: outcome.unconfirmed };

    // These faults say nothing about the conversation, so a later try may still get a summary.
    if (
      'fault' in outcome &&
      ['throttled', 'transient', 'account', 'aborted'].includes(outcome.fault.kind)
    ) {
      return { type: 'FAULTED', fault: outcome.fault, bill };
    }

    const summary = 'content' in outcome ? textOf(outcome.content) : '';
    const pending = whole.unanswered();
    const room = Math.floor(whole.bytes / 4);
    const tail = () => {
      const text = whole.asText(pending.length + Math.min(TAIL_CHARACTERS, Math.floor(room / 2)));
      return text.slice(0, text.length - pending.length);
    };

    const parts = [
      purposeOf(effect, performance),
      summary
        ? `Your conversation grew too long and starts over here. Your summary of it:\n${inert(summary)}`
        : `Your conversation grew too long and starts over here. This is how it ended:\n${inert(tail())}`,
      agent === member && briefingOf(view, member),
      pending &&
        `Results and mail that you have not yet acted on:\n${inert(clip(pending, Math.min(room, PENDING_CHARACTERS)))}`,
    ];
    return {
      type: 'COMPACTED',
      text: parts.filter(Boolean).join('\n\n'),
      summarised: summary !== '',
      bill,
    };
  },
};
