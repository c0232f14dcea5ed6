import type { Notices } from '../../machines/shared/events.ts';
import { tokensOf } from '../../machines/shared/model.ts';
import { clip } from '../../machines/shared/text.ts';
import type { Entry } from '../../machines/shared/transcript.ts';
import { readReply } from '../model/reply.ts';
import type { Attributes } from './span.ts';

/** The names are those of OpenTelemetry's conventions for generative AI. */

const LONGEST_TEXT = 16_000;

const PROVIDER_NAMES = new Map([
  ['openai', 'openai'],
  ['openai-chat', 'openai'],
  ['google', 'gcp.gemini'],
  ['vertex', 'gcp.vertex_ai'],
  ['bedrock', 'aws.bedrock'],
  ['openrouter', 'openrouter'],
  ['ollama', 'ollama'],
]);

export function modelAttributes(id: string) {
  const [prefix = '', ...rest] = id.split(':');
  const provider = PROVIDER_NAMES.get(prefix);

  return {
    'gen_ai.provider.name': provider ?? 'anthropic',
    'gen_ai.request.model': provider ? rest.join(':') : id,
  };
}

export function usageAttributes({ usage, cost_usd }: Notices['model_call']): Attributes {
  return {
    'gen_ai.usage.input_tokens': tokensOf(usage) - usage.output,
    'gen_ai.usage.output_tokens': usage.output,
    'gen_ai.usage.cache_read.input_tokens': usage.cacheRead,
    'gen_ai.usage.cache_write.input_tokens': usage.cacheWrite,
    'partitur.cost_usd': cost_usd,
  };
}

export function contentOf(value: unknown): string {
  return clip(typeof value === 'string' ? value : JSON.stringify(value), LONGEST_TEXT);
}

function messageOf(entry: Entry) {
  if (entry.kind === 'result') {
    const part = { type: 'tool_call_response', id: entry.call, response: contentOf(entry.text) };
    return { role: 'tool', parts: [part] };
  }
  if (entry.kind !== 'reply') {
    return { role: 'user', parts: [{ type: 'text', content: contentOf(entry.text) }] };
  }

  const parts = readReply(entry.content).parts.map((part) =>
    part.type === 'call'
      ? { type: 'tool_call', id: part.id, name: part.name, arguments: contentOf(part.input) }
      : { type: part.type === 'text' ? 'text' : 'reasoning', content: contentOf(part.text) },
  );
  const callsTools = parts.some(({ type }) => type === 'tool_call');
  return { role: 'assistant', parts, finish_reason: callsTools ? 'tool_call' : 'stop' };
}

export function messagesOf(entries: Entry[]): string {
  return JSON.stringify(entries.map(messageOf));
}
