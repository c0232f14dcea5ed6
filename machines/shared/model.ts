export interface Usage {
  /** Input tokens that were neither read from the cache nor written to it. */
  input: number;
  cacheWrite: number;
  cacheRead: number;
  output: number;
}

/** Dollars per million tokens. */
export type Price = Usage;

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

/** A model's limits, as far as its server has named them. */
export type Limits = Partial<Pick<ModelTraits, 'window' | 'maxOutput'>>;

/** Why a model call gave no usable reply. */
export type Fault =
  /** 429 or 529, also in mid-stream: the whole team should wait. */
  | { kind: 'throttled'; message: string; retryAfterMs?: number }
  /** A dropped, silent or malformed stream, or a server error: this agent should try again. */
  | { kind: 'transient'; message: string; retryAfterMs?: number; silentMs?: number }
  /** A bad key, an exhausted account or an unknown model: only a person can help. */
  | { kind: 'account'; message: string }
  /** Any other request that the API would not take. */
  | { kind: 'invalid'; message: string }
  /** The conversation and the reply that was asked for do not fit the model's limits. */
  | { kind: 'overflow'; message: string; limits?: Limits }
  /** The reply ran into `max_tokens`. */
  | { kind: 'truncated'; message: string }
  | { kind: 'refused'; message: string }
  /** The caller's signal ended the call. */
  | { kind: 'aborted'; message: string };

/** What a call used. `unconfirmed` bounds what a broken call may have used unreported. */
export interface Bill {
  usage: Usage;
  unconfirmed?: Usage;
  /** What the listed price is multiplied by, where the server says that the call costs more. */
  premium?: number;
}

/** A call that an agent program wants to make. */
export interface ModelCall {
  /** As a user writes it, such as `openai:gpt-5`. */
  model: string;
  /** The most tokens that its prompt can have. */
  mostPrompt: number;
  /** The output limit that it asks for, if any. */
  maxTokens: number | null;
  /** The most that its options can multiply the listed price by. */
  premium: number;
}

export const NO_USAGE: Usage = { input: 0, cacheWrite: 0, cacheRead: 0, output: 0 };

export function tokensOf(usage: Usage): number {
  return usage.input + usage.cacheWrite + usage.cacheRead + usage.output;
}

function costOf(usage: Usage, price: Price): number {
  const micros =
    usage.input * price.input +
    usage.cacheWrite * price.cacheWrite +
    usage.cacheRead * price.cacheRead +
    usage.output * price.output;
  return micros / 1e6;
}

/** What the charts need to know of a model. */
export interface ModelTraits {
  /** Null when unknown. An unknown price is never zero. */
  price: Price | null;
  /** A dearer price that applies to the whole call once the prompt is longer than `above`. */
  longPrompt?: { above: number; price: Price };
  window: number;
  maxOutput: number;
  /** A catalogued Claude id. Its API refuses a long prompt, and never cuts one. */
  isClaude?: boolean;
  /** Known to take a request for summarised thinking. */
  showsThinking?: boolean;
  /** The levels that it takes. Absent when they are unknown. */
  efforts?: Effort[];
  /** Known to take images. */
  sees?: boolean;
}

/** The highest level that the model takes, up to the one that is wanted. */
export function nearestEffort(wanted: Effort | undefined, { efforts }: ModelTraits) {
  if (!wanted || !efforts) return wanted;

  const upTo = EFFORTS.slice(0, EFFORTS.indexOf(wanted) + 1);
  return upTo.findLast((level) => efforts.includes(level)) ?? efforts[0];
}

/** Null if the model's price is unknown. */
export function priceOf(usage: Usage, { price, longPrompt }: ModelTraits): number | null {
  const isLong = longPrompt !== undefined && tokensOf(usage) - usage.output > longPrompt.above;
  return price && costOf(usage, isLong ? longPrompt.price : price);
}

export function priceBill({ usage, unconfirmed = NO_USAGE, premium }: Bill, traits: ModelTraits) {
  const listed = priceOf(usage, traits);

  return {
    usd: listed && listed * (premium ?? 1),
    unconfirmedUsd: (priceOf(unconfirmed, traits) ?? 0) * (premium ?? 1),
    ...(premium && { premium }),
    tokens: tokensOf(usage) + tokensOf(unconfirmed),
  };
}
