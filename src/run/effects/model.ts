import type { ToolCall } from '../../../machines/shared/signals.ts';
import { ask } from '../../model/ask.ts';
import { faultOfArguments } from '../../model/call-arguments.ts';
import { callsOf, readReply, textOf } from '../../model/reply.ts';
import type { Operation } from '../../policy/judge.ts';
import { type Handlers, judgeNow } from './context.ts';

export const modelEffects: Handlers<'model.call'> = {
  async 'model.call'({ agent, profile, model, maxTokens }, context) {
    const { conversations, toolbox, signal, onText } = context;
    const conversation = conversations.of(agent);

    const response = await ask(
      context.model,
      { model, maxTokens, conversation, onText: (delta) => onText(agent, delta) },
      signal,
    );
    if ('fault' in response) return { type: 'FAULTED', fault: response.fault, bill: response.bill };

    const { content, continues, bill } = response;
    const reply = readReply(content);
    const isAllowed = async (operation: Operation) =>
      (await judgeNow(operation, context)).verdict === 'allow';
    const calls = await Promise.all(
      callsOf(reply).map(async (call): Promise<ToolCall> => {
        const parsed = await toolbox.parse(call, profile, { agent, isAllowed });
        const { id, name, digest } = parsed;
        const error = faultOfArguments(call.input);
        return error ? { kind: 'invalid', id, name, digest, error } : parsed;
      }),
    );

    return { type: 'REPLIED', content, text: textOf(reply), calls, continues, bill };
  },
};
