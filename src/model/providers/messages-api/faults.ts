import type { APIError } from '@anthropic-ai/sdk/core/error';
import type { Fault } from '../../../../machines/shared/model.ts';

const TOO_LONG =
  /prompt is too long|input is too long|exceeds? (the )?(available )?context|maximum context length/i;
const ACCOUNT_STATE = /credit balance is too low|you have reached your specified|data retention/i;
const NO_CONNECTION =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EPROTO|ERR_INVALID_PROTOCOL|E\w+UNREACH)$|CERT|UNABLE_TO_|_CONNECT_/;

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

/** Whether the request failed before it could reach a server. */
export function neverConnected(error: unknown): boolean {
  if (!(error instanceof Error)) return false;

  const { code = '', syscall } = error as NodeJS.ErrnoException;
  return syscall === 'connect' || NO_CONNECTION.test(code) || neverConnected(error.cause);
}

/** The fault for an error that the API reported. `said` is its message, made safe to show. */
export function faultOfResponse(error: APIError, said: string, model: string): Fault {
  const status = error.status ?? STATUS_OF_TYPE.get(error.type ?? '') ?? 500;
  const account = (cause: string, step: string): Fault => ({
    kind: 'account',
    message: `${cause} (${said}). ${step}, then resume the run.`,
  });

  if (status === 401) return account('The API refused the key', 'Set a valid ANTHROPIC_API_KEY');
  if (status === 403) {
    return account(
      `The account may not use ${model}`,
      'Check its permissions or pick another model',
    );
  }
  if (status === 404 || status < 400) {
    return account(
      `The endpoint does not serve ${model}`,
      'Check the model id and ANTHROPIC_BASE_URL',
    );
  }
  if (
    status === 402 ||
    error.errorCode?.endsWith('spend_limit_reached') ||
    ACCOUNT_STATE.test(said)
  ) {
    return account('The account cannot be used as it is', 'Check its credit, limits and settings');
  }

  if (status === 429 || status === 529) {
    const cause = status === 429 ? 'The rate limit was reached' : 'The API is overloaded';
    const message = `${cause} (${said}). If this lasts, lower --concurrency or resume later.`;
    return { kind: 'throttled', message, ...retryAfter(error.headers) };
  }
  if (status === 413 || TOO_LONG.test(said)) return overflow(said);
  if (status >= 499 || status === 408 || status === 409) {
    return { ...transient(`The API failed (${said})`), ...retryAfter(error.headers) };
  }

  return {
    kind: 'invalid',
    message: `The API refused the request (${said}). Check that the endpoint supports ${model} and passes requests on unchanged.`,
  };
}

/** The fault for a reply that ended in order, if its stop reason makes it unusable. */
export function faultOfStop(reason = 'none', refusalCategory = 'none given'): Fault | undefined {
  switch (reason) {
    case 'end_turn':
    case 'stop_sequence':
    case 'tool_use':
    case 'pause_turn':
      return undefined;
    case 'max_tokens':
      return {
        kind: 'truncated',
        message: 'The reply was cut at the output limit. The work needs smaller steps.',
      };
    case 'model_context_window_exceeded':
      return overflow('the reply ran into its end');
    case 'refusal':
      return {
        kind: 'refused',
        message: `The model declined to answer (category: ${refusalCategory}). Reword the work or pick another model.`,
      };
    default:
      return transient(`The reply was unusable (stop reason: ${reason})`);
  }
}

export function transient(cause: string): Fault & { kind: 'transient' } {
  return {
    kind: 'transient',
    message: `${cause}. If this lasts, check the network, ANTHROPIC_BASE_URL and the provider's status.`,
  };
}

function overflow(detail: string): Fault {
  return {
    kind: 'overflow',
    message: `The conversation is too long for the model's window (${detail}). It must be compacted.`,
  };
}

function retryAfter(headers: Headers | undefined): { retryAfterMs?: number } {
  const secondsOrDate = headers?.get('retry-after') ?? '';
  const wait =
    Number(headers?.get('retry-after-ms')) ||
    Number(secondsOrDate) * 1000 ||
    Date.parse(secondsOrDate) - Date.now();

  return wait > 0 && Number.isFinite(wait) ? { retryAfterMs: Math.ceil(wait) } : {};
}
