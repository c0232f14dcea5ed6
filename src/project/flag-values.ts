import * as z from 'zod';
import { configSchema } from './config.ts';
import { checked } from './reading.ts';

/** Refuses a wrong value under the name of its flag. A flag that is no setting passes. */
export function checkFlag(flag: string, setting: string, value: unknown): void {
  const schema = configSchema.shape[setting as keyof typeof configSchema.shape]?.unwrap();
  if (!schema) return;

  const each = schema instanceof z.ZodArray ? schema.element : schema;
  for (const one of [value].flat()) checked<unknown>(flag, each, one);
}
