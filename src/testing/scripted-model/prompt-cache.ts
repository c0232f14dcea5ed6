import type { Position, Prompt } from './prompt.ts';

const SHORTEST_PREFIX_TOKENS = 1_024;
const LOOK_BACK = 20;
const LIFETIME_MS = { '5m': 5 * 60_000, '1h': 60 * 60_000 };

export interface InputUsage {
  input_tokens: number;
  cache_creation_input_tokens: number;
  cache_read_input_tokens: number;
}

/** Counts input tokens as the API's prompt cache would. */
export class PromptCache {
  readonly #expiries = new Map<string, number>();

  /** Call `publish` when the response begins: until then, other requests miss what this one writes. */
  use(model: string, prompt: Prompt): { usage: InputUsage; publish(): void } {
    const now = Date.now();
    const keyOf = (position: Position) => `${model} ${position.digest}`;

    // A run of calls or of results is one position, which ends where the run does.
    const positions = prompt.positions.filter(
      ({ type, marker }, index, all) =>
        marker || !type.startsWith('tool_') || all[index + 1]?.type !== type,
    );
    const marked = positions.filter((at) => at.marker && at.tokens >= SHORTEST_PREFIX_TOKENS);

    const hit = marked
      .map((position) => positions.indexOf(position) + 1)
      .flatMap((end) => positions.slice(Math.max(0, end - LOOK_BACK), end))
      .findLast((position) => (this.#expiries.get(keyOf(position)) ?? 0) > now);

    const read = hit?.tokens ?? 0;
    const cached = marked.at(-1)?.tokens ?? 0;
    return {
      usage: {
        input_tokens: prompt.tokens - cached,
        cache_creation_input_tokens: cached - read,
        cache_read_input_tokens: read,
      },
      publish: () => {
        for (const position of hit ? [hit, ...marked] : marked) {
          this.#expiries.set(keyOf(position), now + LIFETIME_MS[position.marker ?? '5m']);
        }
      },
    };
  }
}
