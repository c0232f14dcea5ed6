import { CACHE_LIFETIME_MS } from '../../../machines/shared/model.ts';
import type { Position, Prompt } from './prompt.ts';

const SHORTEST_PREFIX_TOKENS = 1_024;
const LOOK_BACK = 20;

export interface InputUsage {
  input_tokens: number;
  cache_creation_input_tokens: number;
  cache_creation: { ephemeral_5m_input_tokens: number; ephemeral_1h_input_tokens: number };
  cache_read_input_tokens: number;
}

/** Counts input tokens as the API's prompt cache would. */
export class PromptCache {
  readonly #entries = new Map<string, { until: number; lifetimeMs: number }>();
  readonly #clock: { now(): number };

  constructor(clock: { now(): number }) {
    this.#clock = clock;
  }

  /** Call `publish` when the response begins: until then, other requests miss what this one writes. */
  use(model: string, prompt: Prompt): { usage: InputUsage; publish(): void } {
    const now = this.#clock.now();
    const keyOf = (position: Position) => `${model} ${position.digest}`;
    const liveAt = (position: Position) => {
      const entry = this.#entries.get(keyOf(position));
      return entry && entry.until > now ? entry : undefined;
    };

    // A run of calls or of results is one position, which ends where the run does.
    const positions = prompt.positions.filter(
      ({ type, marker }, index, all) =>
        marker || !type.startsWith('tool_') || all[index + 1]?.type !== type,
    );
    const marked = positions.filter((at) => at.marker && at.tokens >= SHORTEST_PREFIX_TOKENS);

    const hit = marked
      .map((position) => positions.indexOf(position) + 1)
      .flatMap((end) => positions.slice(Math.max(0, end - LOOK_BACK), end))
      .findLast(liveAt);

    const read = hit?.tokens ?? 0;
    const cached = marked.at(-1)?.tokens ?? 0;
    const long = Math.max(0, (marked.findLast((at) => at.marker === '1h')?.tokens ?? 0) - read);

    return {
      usage: {
        input_tokens: prompt.tokens - cached,
        cache_creation_input_tokens: cached - read,
        cache_creation: {
          ephemeral_5m_input_tokens: cached - read - long,
          ephemeral_1h_input_tokens: long,
        },
        cache_read_input_tokens: read,
      },
      publish: () => {
        for (const position of hit ? [hit, ...marked] : marked) {
          // A read renews an entry for as long as it was paid for.
          const lifetimeMs =
            liveAt(position)?.lifetimeMs ?? CACHE_LIFETIME_MS[position.marker ?? '5m'];
          this.#entries.set(keyOf(position), { until: now + lifetimeMs, lifetimeMs });
        }
      },
    };
  }
}
