import * as z from 'zod';
import { type Config, configSchema, SETTING_GROUPS } from './config.ts';
import { checked } from './reading.ts';

/** Refuses a wrong value under the name of its flag. A flag that is no setting passes. */
export function checkFlag(flag: string, setting: string, value: unknown): void {
  const schema = configSchema.shape[setting as keyof typeof configSchema.shape]?.unwrap();
  if (!schema) return;

  const each = schema instanceof z.ZodArray ? schema.element : schema;
  for (const one of [value].flat()) checked<unknown>(flag, each, one);
}

/** What a setting's declaration says, for its flag's help. */
export function aboutSetting(name: keyof Config) {
  const schema: z.ZodType = configSchema.shape[name].unwrap();

  return {
    group: Object.entries(SETTING_GROUPS).find(([, settings]) => name in settings)?.[0],
    description: schema.description ?? '',
    byDefault: schema.meta()?.default,
    choices: schema instanceof z.ZodEnum ? schema.options.map(String) : undefined,
  };
}
