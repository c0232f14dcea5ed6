import { agentProgramOf, isAgent } from './agents.ts';
import { type ModelTraits, NO_USAGE, type Price, US_ONLY_PREMIUM } from './model.ts';
import { modelId, type ProviderName, providerOf } from './model-ids.ts';
import type { Settings } from './settings.ts';

export const DEFAULT_MODEL = 'claude-sonnet-5-6';
export const DEFAULT_LEAD_MODEL = 'claude-opus-5-6';

const UNKNOWN_MODEL: ModelTraits = { price: null, window: 200_000, maxOutput: 32_000 };
const LOCAL_MODEL: ModelTraits = { ...UNKNOWN_MODEL, price: NO_USAGE };

type Known = Pick<Settings, 'prices' | 'catalogue'>;

function own<Value>(record: Record<string, Value>, key: string): Value | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** A configured price replaces the listed one, for prompts of any length. */
export function traitsOf(model: string, { prices, catalogue = {} }: Known): ModelTraits {
  const listed =
    own(catalogue, model) ?? (providerOf(model) === 'ollama' ? LOCAL_MODEL : UNKNOWN_MODEL);
  const entry = own(prices, model);
  if (!entry) return listed;

  const { window = listed.window, maxOutput = listed.maxOutput, ...rates } = entry;
  if (rates.input === undefined) return { ...listed, window, maxOutput };

  const { longPrompt: _, ...rest } = listed;
  return { ...rest, window, maxOutput, price: rates as Price };
}

/**
 * The most that a model's listed price can be multiplied by. An account can require US-only
 * inference, and only a reply shows that, so every call of the Messages API allows for it.
 */
export function highestPremiumOf(model: string): number {
  return ['anthropic', 'bedrock', 'vertex'].includes(providerOf(model)) ? US_ONLY_PREMIUM : 1;
}

/** The models that the user chose for this run. A program's run calls no Lead, but may a reviewer. */
export function namedModels({ model, leadModel, lead, review, otherModels = [] }: Settings) {
  const named = [...(lead === 'model' || review ? [leadModel] : []), model, ...otherModels];
  return [...new Set(named)].filter((one) => !isAgent(one));
}

/** The providers that the run calls with the user's keys, for itself or for an agent program. */
export function providersInUse(settings: Settings): ProviderName[] {
  const metered = Object.values(settings.agents ?? {}).filter(({ signIn }) => !signIn);
  const ofAgents = metered.flatMap(({ providers }) => providers);
  return [...new Set([...namedModels(settings).map(providerOf), ...ofAgents])];
}

/** A local Ollama passes the calls of such a model on to its maker's servers. */
function isOllamasCloud(model: string): boolean {
  return providerOf(model) === 'ollama' && /[:-]cloud$/i.test(model);
}

function shareAHost(one: string, other: string): boolean {
  return providerOf(one) === providerOf(other) && (!isOllamasCloud(one) || isOllamasCloud(other));
}

export type Objection = 'provider' | 'price' | 'agent';

/** Why the Lead or a role may not choose a model, if they may not. */
export function objectionTo(written: string, settings: Settings): Objection | null {
  const model = modelId(written);
  if (isAgent(model)) return agentProgramOf(model, settings) ? null : 'agent';
  if (model === settings.model) return null;

  if (!namedModels(settings).some((named) => shareAHost(model, named))) return 'provider';
  return traitsOf(model, settings).price ? null : 'price';
}
