import { constants } from 'node:os';

/** Each of these asks a command to save its work and end. */
export const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export type Signal = (typeof SIGNALS)[number];

export function exitCodeAfter(signal: Signal): number {
  return 128 + constants.signals[signal];
}
