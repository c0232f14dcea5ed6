import { byteLength } from '../../../machines/shared/text.ts';
import { Picture } from './apis/api.ts';

/** What a provider adds to a prompt, such as its instructions on tools. */
const FRAMING_TOKENS = 2_000;

/** Providers scale an image down. The dearest count is gpt-4o-mini's, of about 48,000 tokens. */
const MOST_IMAGE_TOKENS = { anthropic: 5_000, google: 20_000, openai: 50_000 };

/** A body with its secrets masked, and the most tokens that it can come to: one for each byte. */
export function maskAndMeasure(
  body: object,
  provider: keyof typeof MOST_IMAGE_TOKENS,
  mask: (text: string) => string,
): { body: object; mostPrompt: number } {
  let pictures = 0;
  let pictureBytes = 0;

  const visit = (value: unknown): unknown => {
    if (typeof value === 'string') return mask(value);
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map(visit);

    if (value instanceof Picture) {
      const data = mask(value.data);
      pictures++;
      pictureBytes += byteLength(data);
      return data;
    }
    return Object.fromEntries(Object.entries(value).map(([key, one]) => [mask(key), visit(one)]));
  };

  const masked = visit(body) as object;
  const textBytes = byteLength(JSON.stringify(masked)) - pictureBytes;
  return {
    body: masked,
    mostPrompt: textBytes + pictures * MOST_IMAGE_TOKENS[provider] + FRAMING_TOKENS,
  };
}
