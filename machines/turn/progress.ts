import type { Signal } from '../shared/signals.ts';
import type { TurnContext } from './types.ts';

/** How many responses in a row may bring nothing new before a warning, and before the end. */
export const WARN_AT = 5;
export const STOP_AT = 10;

export const NO_LOOP = { repeats: 0, wasWarned: false };

/** A reply tells what came of the response before it, whose results it has read. */
export function withProgress(turn: TurnContext, { lastStep }: Signal<'REPLIED'>) {
  const { repeats, wasWarned, hasWorked } = turn;
  if (lastStep === 'new') return { ...NO_LOOP, hasWorked: true };

  return { repeats: repeats + Number(lastStep === 'repeated'), wasWarned, hasWorked };
}
