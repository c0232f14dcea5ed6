export interface Usage {
  /** Input tokens that were neither read from the cache nor written to it. */
  input: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that is kept for an hour, which costs more. */
  cacheWrite1h?: number;
  cacheRead: number;
  output: number;
}

/** Dollars per million tokens. */
export type Price = Omit<Usage, 'cacheWrite1h'>;

export const CACHE_LIFETIME_MS = { '5m': 5 * 60_000, '1h': 60 * 60_000 };
export type CacheLifetime = keyof typeof CACHE_LIFETIME_MS;

/** What a write to the one-hour cache costs, relative to input. */
const LONG_WRITE_FACTOR = 2;

/** Weighs the tokens of a model that is free or has no known price. They still cost time. */
const NOMINAL_PRICE: Price = { input: 1, cacheWrite: 1, cacheRead: 0.1, output: 5 };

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
}

/** What the Messages API charges for inference in the United States alone, relative to the listed price. */
export const US_ONLY_PREMIUM = 1.1;

export const NO_USAGE: Usage = { input: 0, cacheWrite: 0, cacheRead: 0, output: 0 };

export function tokensOf(usage: Usage): number {
  return usage.input + usage.cacheWrite + usage.cacheRead + usage.output;
}

type Rates = Required<Usage>;

function withLongWrites(price: Price): Rates {
  return { ...price, cacheWrite1h: Math.max(price.cacheWrite, price.input * LONG_WRITE_FACTOR) };
}

function costOf(usage: Usage, price: Rates): number {
  const long = Math.min(usage.cacheWrite1h ?? 0, usage.cacheWrite);
  const micros =
    usage.input * price.input +
    (usage.cacheWrite - long) * price.cacheWrite +
    long * price.cacheWrite1h +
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

function priceAt({ price, longPrompt }: ModelTraits, prompt: number): Price | null {
  return price && longPrompt && prompt > longPrompt.above ? longPrompt.price : price;
}

/** Null if the model's price is unknown. */
export function priceOf(usage: Usage, traits: ModelTraits): number | null {
  const price = priceAt(traits, tokensOf(usage) - usage.output);
  return price && costOf(usage, withLongWrites(price));
}

/** The most that a call can cost at the listed price, whatever the cache does with its prompt. */
export function dearestPriceOf(
  call: { mostPrompt: number; maxTokens: number; cacheLifetime: CacheLifetime },
  traits: ModelTraits,
): number {
  const price = priceAt(traits, call.mostPrompt);
  if (!price) return 0;

  const writeRate = writeRateOf(withLongWrites(price), call.cacheLifetime);
  const promptRate = Math.max(price.input, price.cacheRead, writeRate);
  return (call.mostPrompt * promptRate + call.maxTokens * price.output) / 1e6;
}

/** What a token costs in a prompt of this length, to compare two ways on. It is never billed. */
export function ratesOf(traits: ModelTraits, prompt: number): Rates {
  const price = priceAt(traits, prompt);
  return withLongWrites(price?.input ? price : NOMINAL_PRICE);
}

export function writeRateOf(rates: Rates, lifetime: CacheLifetime): number {
  return lifetime === '1h' ? rates.cacheWrite1h : rates.cacheWrite;
}

export function priceBill({ usage, unconfirmed = NO_USAGE, premium }: Bill, traits: ModelTraits) {
  const listed = priceOf(usage, traits);

  return {
    usd: listed && listed * (premium ?? 1),
    unconfirmedUsd: (priceOf(unconfirmed, traits) ?? 0) * (premium ?? 1),

    tokens: tokensOf(usage) + tokensOf(unconfirmed),
  };
}
