import type { Fault, Limits } from '../../machines/shared/model.ts';

/** Whom a call went to, in the words that a user needs to mend it. */
export interface Endpoint {
  model: string;
  keyVariable: string;
  urlVariable: string;
}

export interface ErrorResponse {
  status: number;
  /** The API's own name for the error, where it has one. */
  code?: string | null;
  /** The API's message, made safe to show. */
  said: string;
  headers?: Headers;
}

const ACCOUNT_CODE =
  /organization_|^cmek_|^linked_|^claude_code_|^inference_geo|spend_limit_reached$|^insufficient_quota$/;
const ACCOUNT_STATE = /credit balance is too low|you have reached your specified|data retention/i;
const NO_CONNECTION =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EPROTO|ERR_INVALID_PROTOCOL|E\w+UNREACH)$|CERT|UNABLE_TO_|_CONNECT_/;

// Few APIs have a code for these, so their messages are read.
const WINDOW = /context[ _](?:length|size|window|limit)|max_model_len|number of tokens allowed/;
const TOO_LONG = /(?:prompt|input) is too long|exceeds? (?:the )?(?:available )?context/;
const OUTPUT_LIMIT = /max_?(?:output_?|completion_?|new_?)?tokens/;

/** No model's window or output limit is smaller, and statuses and versions are. */
const LEAST_LIMIT = 1_000;

/** Whether the request failed before it could reach a server. */
export function neverConnected(error: unknown): boolean {
  if (!(error instanceof Error)) return false;

  const { code = '', syscall } = error as NodeJS.ErrnoException;
  return syscall === 'connect' || NO_CONNECTION.test(code) || neverConnected(error.cause);
}

/** The fault for an error that an API reported to a request for `maxTokens` of output. */
export function faultOfResponse(
  { status, code, said, headers }: ErrorResponse,
  endpoint: Endpoint,
  maxTokens: number,
): Fault {
  const { model, keyVariable, urlVariable } = endpoint;
  const account = (cause: string, step: string): Fault => ({
    kind: 'account',
    message: `${cause} (${said}). ${step}.`,
  });

  if (status === 401) return account('The API refused the key', `Set a valid ${keyVariable}`);
  if (status === 403) {
    return account(
      `The account may not use ${model}`,
      'Check its permissions or pick another model',
    );
  }
  if (status === 404 || status < 400) {
    return account(`The endpoint does not serve ${model}`, `Check the model id and ${urlVariable}`);
  }
  if (
    status === 402 ||
    (status < 500 && ACCOUNT_CODE.test(code ?? '')) ||
    ACCOUNT_STATE.test(said)
  ) {
    return account('The account cannot be used as it is', 'Check its credit, limits and settings');
  }

  if (status === 429 || status === 529) {
    const cause = status === 429 ? 'The rate limit was reached' : 'The API is overloaded';
    const message = `${cause} (${said}). If this lasts, lower --concurrency or resume later.`;
    return { kind: 'throttled', message, ...retryAfter(headers) };
  }

  const limits = limitsIn(`${code ?? ''} ${said}`, maxTokens);
  if (limits || status === 413) return overflow(said, limits);

  if (status >= 499 || status === 408 || status === 409) {
    return { ...transient(`The API failed (${said})`, endpoint), ...retryAfter(headers) };
  }
  return {
    kind: 'invalid',
    message: `The API refused the request (${said}). Check the account, and that the endpoint supports ${model} and passes requests on unchanged.`,
  };
}

/** Undefined if the message is about neither limit, and empty if it gives no number. */
function limitsIn(message: string, maxTokens: number): Limits | undefined {
  const text = message.toLowerCase().replace(/(?<=\d),(?=\d{3})/g, '');

  if (WINDOW.test(text) || TOO_LONG.test(text)) {
    const named = new RegExp(`(?:${WINDOW.source})\\D{0,30}(\\d{4,})`);
    const window = Number((/> (\d{4,})/.exec(text) ?? named.exec(text))?.[1]);
    return window ? { window } : {};
  }

  const lower = (text.match(/\d+/g) ?? []).map(Number).filter((n) => n < maxTokens);
  const maxOutput = Math.max(0, ...lower);
  return OUTPUT_LIMIT.test(text) && maxOutput >= LEAST_LIMIT ? { maxOutput } : undefined;
}

export const TRUNCATED: Fault = {
  kind: 'truncated',
  message: 'The reply was cut at the output limit. The work needs smaller steps.',
};

export function refused(category = 'none given'): Fault {
  return {
    kind: 'refused',
    message: `The model declined to answer (category: ${category}). Reword the work or pick another model.`,
  };
}

export function transient(cause: string, { urlVariable }: Endpoint): Fault & { kind: 'transient' } {
  return {
    kind: 'transient',
    message: `${cause}. If this lasts, check the network, ${urlVariable} and the provider's status.`,
  };
}

export function overflow(detail: string, limits: Limits = {}): Fault {
  return {
    kind: 'overflow',
    message: `The request is too large for the model (${detail}).`,
    ...(Object.keys(limits).length > 0 && { limits }),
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
