import type { Api, Model, ModelCostRates } from '@earendil-works/pi-ai';
import { ANTHROPIC_MODELS } from '@earendil-works/pi-ai/providers/anthropic.models';
import { EFFORTS, type Effort, type ModelTraits, type Price } from '../machines/shared/model.ts';
import { modelId, type ProviderName } from '../machines/shared/model-ids.ts';

/** Prices and limits, from the catalogue of pi-ai. Only Claude's part is on the path of a launch. */

type Entry = Model<Api>;
type Entries = Record<string, Entry>;

const openai = async () =>
  (await import('@earendil-works/pi-ai/providers/openai.models')).OPENAI_MODELS;

const ENTRIES: Record<ProviderName, () => Promise<Entries>> = {
  anthropic: async () => ANTHROPIC_MODELS,
  openai,
  'openai-chat': openai,
  google: async () => (await import('@earendil-works/pi-ai/providers/google.models')).GOOGLE_MODELS,
  openrouter: async () =>
    (await import('@earendil-works/pi-ai/providers/openrouter.models')).OPENROUTER_MODELS,
  ollama: async () => ({}),
  bedrock: async () =>
    (await import('@earendil-works/pi-ai/providers/amazon-bedrock.models')).AMAZON_BEDROCK_MODELS,
  vertex: async () => ({
    ...(await import('@earendil-works/pi-ai/providers/google-vertex.models')).GOOGLE_VERTEX_MODELS,
    // Vertex has Claude at Anthropic's prices, and writes a date after an @.
    ...Object.fromEntries(
      Object.entries(ANTHROPIC_MODELS).map(([id, entry]) => [
        id.replace(/-(\d{8})$/, '@$1'),
        entry,
      ]),
    ),
  }),
};

/** Where a provider has no rate for its cache, the catalogue says 0, and those tokens are input. */
function priceOf({ input, output, cacheRead, cacheWrite }: ModelCostRates): Price {
  return {
    input,
    cacheWrite: Math.max(cacheWrite, input),
    cacheRead: cacheRead || input,
    output,
  };
}

function pricesOf({ id, cost }: Entry): Pick<ModelTraits, 'price' | 'longPrompt'> {
  // A router such as `openrouter/auto` is listed at 0, and bills what the model behind it costs.
  if (cost.output <= 0 && !/[:/]free$/.test(id)) return { price: null };

  const tiers = cost.tiers?.toSorted((a, b) => a.inputTokensAbove - b.inputTokensAbove) ?? [];
  const [first, dearest] = [tiers[0], tiers.at(-1)];
  return {
    price: priceOf(cost),
    ...(first &&
      dearest && { longPrompt: { above: first.inputTokensAbove, price: priceOf(dearest) } }),
  };
}

/** The catalogue names the two highest levels where they are taken, and the others where not. */
function effortsOf({ thinkingLevelMap: levels = {} }: Entry): Effort[] {
  return EFFORTS.filter((effort) =>
    effort === 'xhigh' || effort === 'max' ? levels[effort] : levels[effort] !== null,
  );
}

function traitsOfEntry(entry: Entry): ModelTraits {
  const isClaude = /\bclaude-/.test(entry.id);
  // Claude's older models think only within a budget of tokens, which is never sent.
  const thinks = entry.reasoning && (!isClaude || entry.thinkingLevelMap !== undefined);

  return {
    ...pricesOf(entry),
    window: entry.contextWindow,
    maxOutput: entry.maxTokens,
    efforts: thinks ? effortsOf(entry) : [],
    ...(isClaude && { isClaude }),
    ...(thinks && { showsThinking: true }),
    ...(entry.input.includes('image') && { sees: true }),
  };
}

function traitsById(entries: Entries, prefix = ''): Record<string, ModelTraits> {
  return Object.fromEntries(
    Object.entries(entries).map(([id, entry]) => [prefix + id, traitsOfEntry(entry)]),
  );
}

export const CLAUDE_MODELS = traitsById(ANTHROPIC_MODELS);

/** Whether this id or alias has a price at Anthropic. */
export function isListedClaude(written: string): boolean {
  return Object.hasOwn(CLAUDE_MODELS, modelId(written));
}

/** Every model of a provider, by the id that a user writes. */
export async function catalogueOf(provider: ProviderName): Promise<Record<string, ModelTraits>> {
  if (provider === 'anthropic') return CLAUDE_MODELS;
  return traitsById(await ENTRIES[provider](), `${provider}:`);
}

/** All that the catalogue says of a model, by its name at its provider. */
export async function entryOf(provider: ProviderName, name: string): Promise<Entry | undefined> {
  const entries = await ENTRIES[provider]();
  return Object.hasOwn(entries, name) ? entries[name] : undefined;
}

/** Reads `claude-sonnet-4-5-20250929`, and the older order of `claude-3-5-haiku-latest`. */
function releaseOf(id: string) {
  const [, major, minor = 0] = /^claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)\b)?/.exec(id) ?? [];
  return { family: /-([a-z]+)/.exec(id)?.[1], version: Number(`${major}.${minor}`) };
}

/** The catalogue drops what Anthropic retires, so such an id is older than all of its family there. */
export function successorOfRetired(id: string): string | undefined {
  const { family, version } = releaseOf(id);
  const listed = Object.keys(CLAUDE_MODELS)
    .map((one) => ({ id: one, ...releaseOf(one) }))
    .filter((one) => one.family === family)
    .sort((a, b) => b.version - a.version);

  return listed.every((one) => one.version > version) ? listed[0]?.id : undefined;
}
