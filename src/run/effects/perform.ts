import type { Effect, Effects } from '../../../machines/vocabulary/effects.ts';
import type { Signal } from '../../../machines/vocabulary/signals.ts';
import { leaseEffects, mergeEffects } from './git.ts';
import { modelEffects } from './model.ts';
import type { Handlers, Performance } from './services.ts';
import { toolEffects } from './tools.ts';

const handlers: Handlers<keyof Effects> = {
  ...modelEffects,
  ...toolEffects,
  ...leaseEffects,
  ...mergeEffects,
};

export function perform<Kind extends keyof Effects>(
  effect: Effect<Kind>,
  performance: Performance,
): Promise<Signal> {
  return handlers[effect.kind](effect, performance);
}
