import { hash, timingSafeEqual } from 'node:crypto';

/** Compares what a request gave with a secret, in a time that tells nothing of either. */
export function isSameSecret(given: unknown, secret: string): boolean {
  const digestOf = (text: string) => hash('sha256', text, 'buffer');
  return typeof given === 'string' && timingSafeEqual(digestOf(given), digestOf(secret));
}
