import { createHash } from 'node:crypto';
import { type RequestBlock, type RequestBody, turnsOf } from './request.ts';

/** A tool, a system block or a message block: a place where a prefix can end. */
export interface Position {
  /** Stands for everything up to and including this position. */
  digest: string;
  /** Tokens up to and including this position. */
  tokens: number;
  /** The cache marker's lifetime, if the position has one. */
  marker: '5m' | '1h' | undefined;
  type: string;
}

export interface Prompt {
  positions: Position[];
  /** For each turn, the digest of all that comes before it. */
  before: string[];
  digest: string;
  tokens: number;
}

/** An image costs about 1,600 tokens, however many bytes it has. */
const IMAGE_DATA = /"media_type":"image\/\w+","data":"[^"]*"/g;
const AS_LONG_AS_AN_IMAGE = 'four'.repeat(1_600);

export function countTokens(text: string): number {
  return Math.ceil(text.length / 4);
}

/** Reads a request in the API's order: tools, system, messages. Cache markers change no digest. */
export function readPrompt(body: RequestBody): Prompt {
  const hash = createHash('sha256');
  const prompt: Prompt = { positions: [], before: [], digest: '', tokens: 0 };

  const add = (place: string, item: RequestBlock | RequestBody['tools'][number]) => {
    const { cache_control, ...rest } = { cache_control: undefined, ...item };
    const json = JSON.stringify(rest);

    prompt.digest = hash.update(place).update(json).copy().digest('base64url');
    prompt.tokens += countTokens(json.replace(IMAGE_DATA, AS_LONG_AS_AN_IMAGE));
    prompt.positions.push({
      digest: prompt.digest,
      tokens: prompt.tokens,
      marker: cache_control ? (cache_control.ttl ?? '5m') : undefined,
      type: String(item.type),
    });
  };

  for (const tool of body.tools) add('tool', tool);
  for (const block of body.system) add('system', block);
  for (const { role, content } of turnsOf(body)) {
    prompt.before.push(prompt.digest);
    for (const block of content) add(role, block);
  }

  const last = prompt.positions.at(-1);
  if (last && body.cache_control) last.marker ??= body.cache_control.ttl ?? '5m';
  return prompt;
}

/** Begins the signatures and call ids that this server makes. Others come from raw streams. */
export const OWN_SIGNATURE = 'scripted.';
export const OWN_CALL = 'toolu_scripted_';

/** Binds a thinking block to its text and to the conversation before it. */
export function sign(prefixDigest: string, thinking: string): string {
  return (
    OWN_SIGNATURE + createHash('sha256').update(prefixDigest).update(thinking).digest('base64url')
  );
}
