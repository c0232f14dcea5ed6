import { createHash } from 'node:crypto';

/** A short name that stands for these texts. */
export function digestOf(...texts: string[]): string {
  return createHash('sha256').update(texts.join('\0')).digest('hex').slice(0, 16);
}
