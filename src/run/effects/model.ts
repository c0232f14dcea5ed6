import type { TextBlock, ToolUseBlock } from '@anthropic-ai/sdk/resources/messages';
import type { Block } from '../../../machines/shared/transcript.ts';
import type { Operation } from '../../policy/judge.ts';
import { type Handlers, judgeNow } from './context.ts';

export function textOf(content: Block[]): string {
  const blocks = content.filter((block): block is TextBlock => block.type === 'text');
  return blocks
    .map(({ text }) => text)
    .join('\n')
    .trim();
}

export const modelEffects: Handlers<'model.call'> = {
  async 'model.call'({ agent, profile, model, maxTokens }, context) {
    const { conversations, toolbox, signal, onText } = context;
    const conversation = conversations.of(agent);

    const outcome = await context.model.call(
      { model, maxTokens, conversation, onText: (delta) => onText(agent, delta) },
      signal,
    );
    const bill = { usage: outcome.usage, unconfirmed: outcome.unconfirmed };
    if ('fault' in outcome) return { type: 'FAULTED', fault: outcome.fault, bill };

    const { content, continues } = outcome;
    const isAllowed = async (operation: Operation) =>
      (await judgeNow(operation, context)).verdict === 'allow';
    const calls = await Promise.all(
      content
        .filter((block): block is ToolUseBlock => block.type === 'tool_use')
        .map((use) => toolbox.parse(use, profile, { agent, isAllowed })),
    );

    return { type: 'REPLIED', content, text: textOf(content), calls, continues, bill };
  },
};
