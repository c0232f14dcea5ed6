import { type Fault, type Limits, tokensOf } from '../shared/model.ts';
import type { Signal } from '../shared/signals.ts';
import type { NextCall, TurnContext } from './types.ts';

export const NOTHING_COUNTED = { least: 0, written: 0 };

/** No window is smaller, so a lower count is a placeholder and proves nothing. */
const SMALLEST_WINDOW = 1_024;
const TOLERANCE = 0.95;

/** A server that names no limit is taken to have this much of the request that it refused. */
const GUESS_SHARE = 0.75;

/** Whether another agent has learnt lower limits since this call left, so that it would ask for less. */
export function isOutdated({ reservation }: TurnContext, next: NextCall): boolean {
  return next.mostPrompt + next.maxTokens < (reservation?.tokens ?? 0);
}

/** The limits that a refused call shows to be lower than was known. */
export function lowerLimits(fault: Fault, next: NextCall, wasOutdated: boolean): Limits {
  if (fault.kind !== 'overflow') return {};

  const { traits, prompt, maxTokens } = next;
  const guess = Math.max(2 * SMALLEST_WINDOW, Math.floor((prompt + maxTokens) * GUESS_SHARE));
  const guessed = traits.isClaude || wasOutdated ? {} : { window: guess };
  const shown = Object.entries(fault.limits ?? guessed);
  return Object.fromEntries(shown.filter(([name, limit]) => limit < traits[name as keyof Limits]));
}

export function promptOf({ bill: { usage } }: Signal<'REPLIED'>): number {
  return tokensOf(usage) - usage.output;
}

function countedBefore({ counted }: TurnContext, { restart }: Signal<'REPLIED'>) {
  return restart ? NOTHING_COUNTED : counted;
}

/** Whether the server counted fewer tokens than the prompt must have had. */
export function isUndercounted(turn: TurnContext, reply: Signal<'REPLIED'>): boolean {
  const least = countedBefore(turn, reply).least + (reply.leastAdded ?? 0);
  return promptOf(reply) >= SMALLEST_WINDOW && promptOf(reply) < least * TOLERANCE;
}

/** A chat template may leave out what the model wrote earlier, but nothing that it was told. */
export function countedAfter(turn: TurnContext, reply: Signal<'REPLIED'>) {
  const { least, written } = countedBefore(turn, reply);
  const { leastAdded } = reply;

  return {
    least:
      leastAdded === undefined ? least : Math.max(least + leastAdded, promptOf(reply) - written),
    written: written + reply.bill.usage.output,
  };
}
