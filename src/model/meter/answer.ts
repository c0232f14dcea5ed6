import type { ServerResponse } from 'node:http';

/** An error in a shape that all the APIs' clients read. They retry only a 429 or a 5xx. */
export function answerError(response: ServerResponse, status: number, message: string): void {
  if (response.headersSent) return;

  const mayRetry = status === 429 || status >= 500;
  const type = mayRetry ? 'api_error' : 'invalid_request_error';

  response
    .writeHead(status, { 'content-type': 'application/json', 'x-should-retry': String(mayRetry) })
    .end(JSON.stringify({ type: 'error', error: { type, message } }));
}
