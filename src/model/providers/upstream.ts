import type { Endpoint } from '../faults.ts';

interface Outgoing {
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal;
}

/** The user's endpoint for one provider, with the real key. */
export interface Upstream {
  variables: Omit<Endpoint, 'model'>;
  secrets: unknown[];
  post(path: string, outgoing: Outgoing): Promise<Response>;
}
