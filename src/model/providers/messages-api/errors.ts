import type { APIError } from '@anthropic-ai/sdk/core/error';
import type { Fault } from '../../../../machines/shared/model.ts';
import { type Endpoint, overflow, refused, TRUNCATED, transient } from '../../faults.ts';

/** An error in mid-stream has a type and no status. */
const STATUS_OF_TYPE = new Map([
  ['invalid_request_error', 400],
  ['authentication_error', 401],
  ['billing_error', 402],
  ['permission_error', 403],
  ['not_found_error', 404],
  ['request_too_large', 413],
  ['rate_limit_error', 429],
  ['overloaded_error', 529],
]);

/** Told by shape, because a client that is passed in may bring its own copy of the SDK. */
export function isApiError(error: unknown): error is APIError {
  return error instanceof Error && 'status' in error && 'headers' in error;
}

export function isTimeout(error: unknown): boolean {
  return isApiError(error) && error.name === 'APIConnectionTimeoutError';
}

export function statusOf(error: APIError): number {
  return error.status ?? STATUS_OF_TYPE.get(error.type ?? '') ?? 500;
}

/** The fault for a reply that ended in order, if its stop reason makes it unusable. */
export function faultOfStop(
  { stopReason = 'none', refusalCategory }: { stopReason?: string; refusalCategory?: string },
  endpoint: Endpoint,
): Fault | undefined {
  switch (stopReason) {
    case 'end_turn':
    case 'stop_sequence':
    case 'tool_use':
    case 'pause_turn':
      return undefined;
    case 'max_tokens':
      return TRUNCATED;
    case 'model_context_window_exceeded':
      return overflow("the reply ran into the window's end");
    case 'refusal':
      return refused(refusalCategory);
    default:
      return transient(`The reply was unusable (stop reason: ${stopReason})`, endpoint);
  }
}
