import type { Effect, Effects } from '../../../machines/vocabulary/effects.ts';
import type { Signal } from '../../../machines/vocabulary/signals.ts';
import { compactionEffects } from './compaction.ts';
import { leaseEffects } from './lease.ts';
import { mergeEffects } from './merge.ts';
import { modelEffects } from './model.ts';
import type { Handlers, Performance } from './services.ts';
import { toolEffects } from './tools.ts';

const handlers: Handlers<keyof Effects> = {
  ...modelEffects,
  ...compactionEffects,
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
