import { LEAD } from '../shared/addresses.ts';
import {
  CACHE_LIFETIME_MS,
  type CacheLifetime,
  type ModelTraits,
  ratesOf,
} from '../shared/model.ts';
import type { TurnContext, Waits } from './types.ts';

export const NO_WAITS: Waits = {
  calledAt: null,
  sentAt: 0,
  lifetime: '5m',
  atStake: 0,
  longestPrompt: 0,
  gain: 0,
};

/** The gain counts this many waits at most, so that it follows work that changes. */
const WAITS_REMEMBERED = 3;

function outlasts({ calledAt }: Waits, lifetime: CacheLifetime, now: number): boolean {
  return calledAt !== null && now - calledAt > CACHE_LIFETIME_MS[lifetime];
}

export function cacheHasRunOut(waits: Waits, now: number): boolean {
  return outlasts(waits, waits.lifetime, now);
}

/** The Lead waits for its team as a rule. Any other agent has to show that it waits. */
export function lifetimeOf(turn: TurnContext, traits: ModelTraits, now: number): CacheLifetime {
  const isLikelyToWait = turn.agent === LEAD || turn.waits.gain > 0;
  return traits.isClaude && isLikelyToWait && !outlasts(turn.waits, '1h', now) ? '1h' : '5m';
}

/** `added` is how many of the prompt's tokens no earlier call had. */
export function waitsAfter(
  waits: Waits,
  { prompt, added }: { prompt: number; added: number },
  traits: ModelTraits,
): Waits {
  const { cacheRead, cacheWrite, cacheWrite1h } = ratesOf(traits, prompt);
  const [saving, surcharge] = [cacheWrite - cacheRead, cacheWrite1h - cacheWrite];

  const { sentAt } = waits;
  const neededAnHour = outlasts(waits, '5m', sentAt) && !outlasts(waits, '1h', sentAt);
  const gain = waits.gain + (neededAnHour ? waits.atStake * saving : 0) - added * surcharge;

  const longestPrompt = Math.max(waits.longestPrompt, prompt);
  const [least, most] = [-longestPrompt * surcharge, longestPrompt * saving * WAITS_REMEMBERED];

  return {
    ...waits,
    calledAt: sentAt,
    atStake: prompt,
    longestPrompt,
    gain: Math.round(Math.min(most, Math.max(least, gain))),
  };
}
