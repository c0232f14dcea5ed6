import type { ProviderName } from '../../machines/shared/model-ids.ts';
import { providersInUse } from '../../machines/shared/prices.ts';
import type { Settings } from '../../machines/shared/settings.ts';

/** The variables that hold each provider's secrets, in the order that they are tried. */
export const KEY_VARIABLES: Record<ProviderName, string[]> = {
  anthropic: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
  openai: ['OPENAI_API_KEY'],
  'openai-chat': ['OPENAI_API_KEY'],
  google: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  openrouter: ['OPENROUTER_API_KEY'],
  ollama: ['OLLAMA_API_KEY'],
  bedrock: ['AWS_BEARER_TOKEN_BEDROCK', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'],
  vertex: ['GOOGLE_CLOUD_API_KEY'],
};

/** Every provider's secrets that are set, to be masked. */
export function keysIn(env: NodeJS.ProcessEnv): string[] {
  return Object.values(KEY_VARIABLES).flatMap((names) =>
    names.flatMap((name) => env[name]?.trim() || []),
  );
}

/** The variables that a run keeps from commands and servers. */
export function keyVariablesOf(settings: Settings): string[] {
  return [...new Set(providersInUse(settings).flatMap((provider) => KEY_VARIABLES[provider]))];
}
