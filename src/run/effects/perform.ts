import * as z from 'zod';
import type { EffectDefinition, ProtocolDefinition } from '../../../machines/shared/definition.ts';
import type { Effect, Effects } from '../../../machines/shared/effects.ts';
import { messageOf } from '../../../machines/shared/errors.ts';
import type { Signal } from '../../../machines/shared/signals.ts';
import { unlessAborted } from '../../model/unless-aborted.ts';
import { checked } from '../../project/reading.ts';
import { agentEffects } from './agent.ts';
import { compactionEffects } from './compaction.ts';
import type { EffectContext, Handlers } from './context.ts';
import { leaseEffects } from './lease.ts';
import { mergeEffects } from './merge.ts';
import { modelEffects } from './model.ts';
import { reviewEffects } from './review.ts';
import { toolEffects } from './tools.ts';

export const BUILT_IN_HANDLERS: Handlers<keyof Effects> = {
  ...modelEffects,
  ...agentEffects,
  ...compactionEffects,
  ...toolEffects,
  ...leaseEffects,
  ...mergeEffects,
  ...reviewEffects,
};

type Handler = (effect: Effect, context: EffectContext) => Promise<Signal>;

const resultSchema = z.looseObject({ type: z.string() });

/** A protocol's own handler gets only the documented context, and its result is what a journal would give back. */
function handlerOf(definition: EffectDefinition): Handler {
  return async (effect, { id, signal, view, root }) => {
    try {
      const result = await unlessAborted(
        Promise.resolve(definition.run(effect, { id, signal, view, root })),
        signal,
      );
      return JSON.parse(JSON.stringify(checked('its result', resultSchema, result)));
    } catch (error) {
      throw new Error(
        `The effect "${effect.kind}" failed: ${messageOf(error)}\n\`partitur resume\` goes on from there.`,
      );
    }
  };
}

/** Performs the built-in effects, and those that the protocol adds. */
export function performerOf({ effects = {} }: ProtocolDefinition): Handler {
  const handlers = new Map([
    ...(Object.entries(BUILT_IN_HANDLERS) as [string, Handler][]),
    ...Object.entries(effects).map(([kind, effect]) => [kind, handlerOf(effect)] as const),
  ]);

  return (effect, context) => {
    const handler = handlers.get(effect.kind);
    if (handler) return handler(effect, context);

    throw new Error(
      `The effect "${effect.kind}" has no handler. Give it one with \`withEffect\`, then go on with \`partitur resume --protocol FILE\`.`,
    );
  };
}
