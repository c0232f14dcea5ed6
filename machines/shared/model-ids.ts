import { agentNameOf } from './agents.ts';

/** What may stand before the colon of a model's id. */
const PREFIXES = [
  'openai',
  'openai-chat',
  'google',
  'openrouter',
  'ollama',
  'bedrock',
  'vertex',
] as const;

export type Prefix = (typeof PREFIXES)[number];

/** `anthropic` is whatever serves the Messages API. Its ids have no prefix. */
export type ProviderName = Prefix | 'anthropic';

const ALIASES = new Map([
  ['fable', 'claude-fable-5-2'],
  ['opus', 'claude-opus-5-6'],
  ['sonnet', 'claude-sonnet-5-6'],
  ['haiku', 'claude-haiku-5-5'],
]);

function prefixOf(model: string): Prefix | undefined {
  const folded = model.toLowerCase();
  return PREFIXES.find((prefix) => folded.startsWith(`${prefix}:`));
}

/** Other colons, as in `qwen3:8b`, are part of a name. */
export function providerOf(model: string): ProviderName {
  return prefixOf(model) ?? 'anthropic';
}

/** The model's name at its provider. */
export function bareId(model: string): string {
  const prefix = prefixOf(model);
  return prefix ? model.slice(prefix.length + 1).trim() : model;
}

/** The id that a run stores for what was written: an alias resolved, a prefix in lower case. */
export function modelId(written: string): string {
  const agent = agentNameOf(written);
  if (agent !== null) return `agent:${agent}`;

  const prefix = prefixOf(written);
  if (prefix) return `${prefix}:${bareId(written)}`;

  // Claude Code marks the long window so, which these models have anyway.
  return ALIASES.get(written.toLowerCase().replace(/\[1m\]$/, '')) ?? written;
}
