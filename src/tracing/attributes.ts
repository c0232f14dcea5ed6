import type { Notices } from '../../machines/shared/events.ts';
import { tokensOf } from '../../machines/shared/model.ts';
import { bareId, type ProviderName, providerOf } from '../../machines/shared/model-ids.ts';
import { clip } from '../../machines/shared/text.ts';
import type { Entry } from '../../machines/shared/transcript.ts';
import { readReply } from '../model/reply.ts';
import type { Attributes } from './span.ts';

/** The names are those of OpenTelemetry's conventions for generative AI. */

const LONGEST_TEXT = 16_000;

const PROVIDER_NAMES: Record<ProviderName, string> = {
  anthropic: 'anthropic',
  openai: 'openai',
  'openai-chat': 'openai',
  google: 'gcp.gemini',
  vertex: 'gcp.vertex_ai',
  bedrock: 'aws.bedrock',
  openrouter: 'openrouter',
  ollama: 'ollama',
};

export function modelAttributes(id: string) {
  return {
    'gen_ai.provider.name': PROVIDER_NAMES[providerOf(id)],
    'gen_ai.request.model': bareId(id),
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
