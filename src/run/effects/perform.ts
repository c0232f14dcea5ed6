import type { Effect, Effects } from '../../../machines/shared/effects.ts';
import type { Signal } from '../../../machines/shared/signals.ts';
import { compactionEffects } from './compaction.ts';
import type { EffectContext, Handlers } from './context.ts';
import { leaseEffects } from './lease.ts';
import { mergeEffects } from './merge.ts';
import { modelEffects } from './model.ts';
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
  context: EffectContext,
): Promise<Signal> {
  return handlers[effect.kind](effect, context);
}
