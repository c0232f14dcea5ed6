import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Connection } from './transport.ts';

type Env = Record<string, string | undefined>;

/** Whether the SDK would find a key, a token, a federated identity or a profile. Reads no secret. */
export function hasCredentials(env: Env): boolean {
  if (setting(env, 'ANTHROPIC_API_KEY') || setting(env, 'ANTHROPIC_AUTH_TOKEN')) return true;

  const directory = configDirectory(env);
  if (!directory) return false;

  const named = setting(env, 'ANTHROPIC_PROFILE');
  const isFederated =
    setting(env, 'ANTHROPIC_FEDERATION_RULE_ID') && setting(env, 'ANTHROPIC_ORGANIZATION_ID');
  if (!named && isFederated) return true;

  return existsSync(join(directory, 'configs', `${named ?? activeProfile(directory)}.json`));
}

/** The key and the endpoint of `env` alone, so that another environment's never mixes with them. */
export function connectionIn(env: Env): Connection {
  const apiKey = setting(env, 'ANTHROPIC_API_KEY') ?? null;

  return {
    apiKey,
    authToken: apiKey ? null : (setting(env, 'ANTHROPIC_AUTH_TOKEN') ?? null),
    baseURL: setting(env, 'ANTHROPIC_BASE_URL') ?? null,
  };
}

function setting(env: Env, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

function configDirectory(env: Env): string | undefined {
  const home = setting(env, 'HOME');
  const base = setting(env, 'XDG_CONFIG_HOME') ?? (home && join(home, '.config'));
  return setting(env, 'ANTHROPIC_CONFIG_DIR') ?? (base && join(base, 'anthropic'));
}

function activeProfile(directory: string): string {
  const file = join(directory, 'active_config');
  return (existsSync(file) && readFileSync(file, 'utf8').trim()) || 'default';
}
