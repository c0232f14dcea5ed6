import * as z from 'zod';
import { messageOf } from '../../machines/shared/errors.ts';
import type { Bill, Fault } from '../../machines/shared/model.ts';
import { headline } from '../../machines/shared/text.ts';
import type { Block } from '../../machines/shared/transcript.ts';
import type { Model, ModelRequest, Reply } from './model.ts';

const name = z.string().min(1);
const native = z.unknown().optional();

const replySchema = z.object({
  provider: name,
  parts: z.array(
    z.discriminatedUnion('type', [
      z.object({ type: z.enum(['text', 'thought']), text: z.string(), native }),
      z.object({
        type: z.literal('call'),
        id: name,
        name,
        input: z.record(z.string(), z.unknown()),
        native,
      }),
    ]),
  ),
});

/** The blocks to store. Throws if no later request could be built on them. */
function blocksOf(reply: Reply): Block[] {
  if ('content' in reply) return reply.content;

  // Through JSON, so that the model gets back the same before a restart as after one.
  const { provider, parts } = replySchema.parse(JSON.parse(JSON.stringify(reply)));

  const ids = parts.flatMap((part) => (part.type === 'call' ? part.id : []));
  if (new Set(ids).size < ids.length) throw new Error('two calls have the same id');

  const isEmpty = ids.length === 0 && !parts.some((p) => p.type === 'text' && p.text.trim());
  return isEmpty ? [] : parts.map((part) => ({ ...part, provider }));
}

/** Calls a model, which may be a program's own, and makes its reply fit to store. */
export async function ask(
  model: Model,
  request: ModelRequest,
  signal: AbortSignal,
): Promise<{ bill: Bill } & ({ content: Block[]; continues: boolean } | { fault: Fault })> {
  const response = await model.call(request, signal);
  const { usage, unconfirmed, premium } = response;
  const bill = { usage, unconfirmed, ...(premium && { premium }) };
  if ('fault' in response) return { bill, fault: response.fault };

  try {
    return { bill, content: blocksOf(response), continues: response.continues };
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    const message = `The reply of ${request.model} was malformed (${headline(cause.replace(/\s+/g, ' '), 500)}).`;
    return { bill, fault: { kind: 'transient', message } };
  }
}
