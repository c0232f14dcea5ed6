import * as z from 'zod';
import type { MeteredProvider } from '../../../../machines/shared/agents.ts';
import type { Usage } from '../../../../machines/shared/model.ts';

/** What a reply has said of its cost so far. */
export interface Tally {
  usage: Usage;
  premium?: number;
  /** The model has stopped, though the last counts may still come. */
  hasStopped: boolean;
  /** Takes an event of a stream, or a whole reply. It skips what it does not know. */
  take(event: unknown): void;
}

/** A request, cut down to what the meter can bound. */
export interface Call {
  /** As a user writes it. */
  model: string;
  /** From the provider's base URL. */
  path: string;
  headers?: Record<string, string>;
  body: object;
  isStreamed: boolean;
  maxTokens: number | null;
  premium?: number;
  /** The fields that hold it to this output limit. */
  limit(maxTokens: number): object;
}

export interface Incoming {
  url: URL;
  body: unknown;
  header(name: string): string | undefined;
  /** Whether OpenAI's API is served by OpenAI itself. */
  isOpenAi: boolean;
}

/** One wire format. Its schemas are allowlists: a field that they do not name is not sent on. */
export interface ModelApi {
  provider: MeteredProvider;
  path: RegExp;
  /** Throws a ZodError for what may not pass. */
  read(incoming: Incoming): Call;
  tally(): Tally;
}

/** An inline image. Its tokens depend on its size in pixels, and not on its bytes. */
export class Picture {
  readonly data: string;

  constructor(data: string) {
    this.data = data;
  }
}

/** A refusal would end the session, since the file stays in its history. */
export const FILE_LEFT_OUT =
  '[A file was left out, because its cost is unknown. Read it as text or as images.]';

const NOT_INLINE = 'send the content itself, not a URL or an id';

export const picture = z.string().transform((data) => new Picture(data));
export const pictureUrl = z
  .string(NOT_INLINE)
  .regex(/^data:image\//, NOT_INLINE)
  .pipe(picture);
export const inline = { error: NOT_INLINE };
export const clientTool = { error: 'only tools that the program runs itself are allowed' };

/** For a field whose loss would change the answer, so that leaving it out would mislead. */
export const absent = z.literal([null, false], 'the request must be complete in itself').optional();

export const oneAnswer = z.literal(1, 'only one answer can be asked for').nullish();
export const outputLimit = z.int().positive().nullish();
export const count = z.number().nonnegative().catch(0);

/** Some models search the web whatever tools they are given. */
export const modelName = z
  .string()
  .regex(/^\S{1,200}$/)
  .refine((name) => !/search/i.test(name), 'models that search the web are not allowed');

/** Fields that are sent on as they are. */
export function passed<const Name extends string>(...names: Name[]) {
  const fields = names.map((name) => [name, z.unknown().optional()]);
  return Object.fromEntries(fields) as Record<Name, z.ZodOptional<z.ZodUnknown>>;
}

/** A text, or a list of parts. Unlike a union, it reports the part that is wrong. */
export function textOr<Part extends z.ZodType>(part: Part) {
  const parts = z.array(part);

  return z.unknown().transform((value, { issues }) => {
    if (typeof value === 'string') return value;

    const { data, error } = parts.safeParse(value);
    for (const { message, path } of error?.issues.slice(0, 1) ?? []) {
      issues.push({ code: 'custom', message, path, input: value });
    }
    return data;
  });
}

/** Thinking counts towards the output limit, and must leave room for an answer. */
export function thinkingWithin(maxTokens: number, budget: number): number {
  return budget < maxTokens ? budget : Math.floor(maxTokens * 0.75);
}

/** For APIs whose count of the prompt includes what the cache read and wrote. */
export function usageOf(prompt: number, output: number, cacheRead = 0, cacheWrite = 0): Usage {
  return { input: Math.max(0, prompt - cacheRead - cacheWrite), cacheWrite, cacheRead, output };
}
