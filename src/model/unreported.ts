import { NO_USAGE, tokensOf, type Usage } from '../../machines/shared/model.ts';
import { byteLength } from '../../machines/shared/text.ts';
import type { ModelRequest, ModelResponse } from './model.ts';

/** On the dear side of any real model. */
const BYTES_PER_TOKEN = 2;

/** What a stream opens with. A server that sends no final count leaves it there. */
export const PLACEHOLDER_OUTPUT = 1;

export function mostTokensIn(bytes: number): number {
  return Math.ceil(bytes / BYTES_PER_TOKEN);
}

/** Whether the server has counted the prompt. */
export function hasInput(usage: Usage): boolean {
  return tokensOf(usage) > usage.output;
}

function mostOutputOf(response: ModelResponse, maxTokens: number): number {
  if ('fault' in response) return maxTokens;

  const written = 'parts' in response ? response.parts : response.content;
  const bytes = written.reduce((sum, part) => sum + byteLength(JSON.stringify(part)), 0);
  return Math.min(maxTokens, mostTokensIn(bytes));
}

/** A server bills what it leaves out of its usage too, so the caps count what that could have cost. */
export function withUnreported(response: ModelResponse, { conversation, maxTokens }: ModelRequest) {
  if (response.unconfirmed) return response;
  if ('fault' in response && response.fault.kind !== 'truncated') return response;

  const { usage } = response;
  const unconfirmed = {
    ...NO_USAGE,
    input: hasInput(usage) ? 0 : mostTokensIn(conversation.bytes),
    output: usage.output > PLACEHOLDER_OUTPUT ? 0 : mostOutputOf(response, maxTokens),
  };
  return tokensOf(unconfirmed) > 0 ? { ...response, unconfirmed } : response;
}
