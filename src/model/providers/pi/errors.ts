import type { AssistantMessage } from '@earendil-works/pi-ai';
import { isContextOverflow } from '@earendil-works/pi-ai/utils/overflow';
import * as z from 'zod';
import type { Fault } from '../../../../machines/shared/model.ts';
import {
  type Endpoint,
  type ErrorResponse,
  overflow,
  refused,
  TRUNCATED,
  transient,
} from '../../faults.ts';

/** The APIs' own stop reasons, in lower case. */
const FINISHED = /^(stop|end|end_turn|stop_sequence|tool_calls|tool_use|function_call|completed)$/;
const CUT = /^(length|max_tokens|continuation)$|max_output_tokens/;
const REFUSED = /refusal|content_filter|guardrail|safety|prohibited|blocklist|spii|recitation/;

/** Stop reasons that only announce an error, whose message says more. */
const FAILED = /^(error|failed)$/;

/** What the reason for which a reply ended means, or undefined if it did not end in order. */
export function endingOf(
  { rawStopReason = '', errorMessage = '' }: AssistantMessage,
  endpoint: Endpoint,
): { fault?: Fault } | undefined {
  // Gemini refuses a prompt before there is a reply to stop.
  const blocked = /^Google.* blocked\b/i.test(errorMessage);
  if (blocked) return { fault: refused(errorMessage) };

  const reason = rawStopReason.toLowerCase();
  if (!reason || FAILED.test(reason)) return undefined;

  if (FINISHED.test(reason)) return {};
  if (CUT.test(reason)) return { fault: TRUNCATED };
  if (REFUSED.test(reason)) return { fault: refused(reason) };
  if (reason === 'model_context_window_exceeded') {
    return { fault: overflow("the reply ran into the window's end") };
  }
  return { fault: transient(`The reply was unusable (stop reason: ${reason})`, endpoint) };
}

const detail = z.object({ reason: z.string().optional(), retryDelay: z.string().optional() });
const errorBody = z.object({
  error: z.object({
    message: z.string(),
    code: z.unknown().optional(),
    type: z.unknown().optional(),
    /** Google's. */
    details: z.array(detail).catch([]),
    /** OpenRouter's: the words of the provider behind it. */
    metadata: z.object({ raw: z.string() }).optional().catch(undefined),
  }),
});

function parsed(text: string): unknown {
  try {
    return [JSON.parse(text)].flat()[0];
  } catch {
    return undefined;
  }
}

/** An error response, whichever of the APIs' shapes its body has. */
export function readRefusal({ status, headers: given }: Response, body: string): ErrorResponse {
  const error = errorBody.safeParse(parsed(body)).data?.error;
  const headers = new Headers([...given]);
  if (!error) return { status, said: `${status}: ${body.trim() || 'no message'}`, headers };

  const { message, code, type, details, metadata } = error;
  const delay = details.find(({ retryDelay }) => retryDelay)?.retryDelay;
  if (delay) headers.set('retry-after', String(Number.parseFloat(delay)));

  return {
    status: details.some(({ reason }) => reason === 'API_KEY_INVALID') ? 401 : status,
    code: [code, type].find((name) => typeof name === 'string'),
    said: [`${status}: ${message}`, metadata?.raw ?? []].flat().join(' '),
    headers,
  };
}

/** The status for an error that pi-ai gives only in words: one in mid-stream, or one of Bedrock's. */
export function statusOf(message: AssistantMessage): number | undefined {
  const reported = message.diagnostics?.find(({ details }) => details?.status)?.details?.status;
  if (typeof reported === 'number' && reported !== 200) return reported;

  return (
    statusInWords(message.errorMessage ?? '') ?? (isContextOverflow(message) ? 413 : undefined)
  );
}

export function statusInWords(text: string): number | undefined {
  if (/insufficient_quota|exceeded your current quota/i.test(text)) return 402;
  if (/rate.?limit|throttl|too many requests|resource.exhausted/i.test(text)) return 429;
  return /overloaded/i.test(text) ? 529 : undefined;
}
