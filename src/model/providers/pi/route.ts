import type { Prefix } from '../../../../machines/shared/model-ids.ts';
import type { Endpoint } from '../../faults.ts';

/** How one provider is reached through pi-ai. */
export interface Route {
  provider: Prefix;
  api:
    | 'openai-responses'
    | 'openai-completions'
    | 'google-generative-ai'
    | 'google-vertex'
    | 'bedrock-converse-stream';
  baseUrl: string;
  variables: Omit<Endpoint, 'model'>;
  /** Kept out of messages. */
  secrets: (string | undefined)[];
  options: { apiKey?: string; env?: Record<string, string> };
}

/** As against another server of the same API. */
export function isOpenAi({ baseUrl }: Route): boolean {
  return baseUrl.startsWith('https://api.openai.com/');
}
