import type { Address } from '../../../machines/shared/addresses.ts';
import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import type { Effect, Effects } from '../../../machines/shared/effects.ts';
import { UsageError } from '../../../machines/shared/errors.ts';
import type { OwnSignal, Signal } from '../../../machines/shared/signals.ts';
import type { PendingEffect } from '../../kernel/record.ts';
import type { End } from './choice.ts';
import { isModelEffect, modelResult } from './model.ts';
import { askerOf, isProgramEffect, programResult } from './program.ts';
import { type Brief, sensibleResponse } from './sensible.ts';
import type { EffectResult, State, Surroundings } from './state.ts';
import { workspaceResult } from './workspace.ts';

/** What names each built-in effect, where the address of its actor does not. */
const SUBJECTS: { [Kind in keyof Effects]: ((effect: Effect<Kind>) => string[]) | null } = {
  'branch.create': null,
  'model.call': null,
  'model.summarise': null,
  'agent.prompt': null,
  'agent.forward': ({ request }) => [request],
  'tool.preHook': ({ call }) => [call],
  'tool.postHook': ({ call }) => [call],
  'tool.judge': ({ call }) => [call],
  'tool.run': ({ call }) => [call],
  'lease.open': null,
  'lease.commit': null,
  'lease.sync': null,
  'lease.close': null,
  'merge.build': ({ submissions }) => submissions.map(({ task }) => task),
  'merge.catchUp': null,
  'merge.revert': ({ task }) => [task],
  'merge.judge': null,
  'merge.check': ({ tasks }) => tasks ?? ['tip'],
  'merge.recheck': null,
  'merge.land': null,
  'review.brief': null,
};

export function isBuiltIn({ kind }: Effect): boolean {
  return Object.hasOwn(SUBJECTS, kind);
}

/** An effect's kind and subject, such as `model.call ann` or `merge.check a b`. */
export function nameOf<Kind extends keyof Effects>(address: Address, effect: Effect<Kind>): string {
  const subject = SUBJECTS[effect.kind]?.(effect) ?? address.split(':').slice(1);
  return [effect.kind, ...subject].join(' ');
}

/** While no host is live, what had started can still end, and nothing else starts. */
export function underWay({ world }: State): [Address, PendingEffect][] {
  return [...world.effects].filter(([, { seq }]) => seq <= world.startedUpTo);
}

export function endOf(address: Address, effect: Effect, how: Partial<End> = {}): End {
  const { as, calls, retryAfterMs, task, event } = how;
  const name = nameOf(address, effect);

  // The checker makes a great many, and they are far quicker to make and to read in one shape.
  return { type: 'end', address, effect: name, as, calls, retryAfterMs, task, event };
}

/** An effect does what it was asked to, and a model what its brief says. */
export function successOf(brief: Brief, { world }: State, address: Address, effect: Effect): End {
  const asker = askerOf(world, address, effect);
  return endOf(address, effect, { calls: asker && sensibleResponse(brief, asker, world) });
}

/** The same, unless it is a model call or a prompt that the host is cutting short. */
export function ordinaryEndOf(brief: Brief, state: State, address: Address, effect: Effect): End {
  return (isModelEffect(effect) || isProgramEffect(effect)) && state.aborted.includes(address)
    ? endOf(address, effect, { as: 'aborted' })
    : successOf(brief, state, address, effect);
}

function samplesOf({ effects }: ProtocolDefinition, { kind }: Effect): OwnSignal[] {
  return effects?.[kind]?.samples ?? [];
}

/** The ends of an effect that the protocol adds, but for the first. */
export function unusualEndsOf(definition: ProtocolDefinition, address: Address, effect: Effect) {
  const [, ...others] = samplesOf(definition, effect);
  return others.map((event) => endOf(address, effect, { event }));
}

/** Why nothing can stand in for this effect, if that is so. */
export function whyUndefined(definition: ProtocolDefinition, address: Address, effect: Effect) {
  if (isBuiltIn(effect) || samplesOf(definition, effect).length > 0) return undefined;

  const { kind } = effect;
  return definition.effects?.[kind]
    ? `${address} starts the effect "${kind}", which has no samples. Give it at least one.`
    : `${address} starts the effect "${kind}", which the protocol does not define. Add it with withEffect.`;
}

export function resultOf(
  { definition, reusesIds }: Surroundings,
  state: State,
  effect: Effect,
  end: End,
): EffectResult {
  if (isModelEffect(effect)) {
    return modelResult(state, effect, end, reusesIds ? '' : `.${state.world.seq}`);
  }
  if (isProgramEffect(effect)) return programResult(state, effect, end);
  if (isBuiltIn(effect)) return workspaceResult(state.world, effect, end);

  const problem = whyUndefined(definition, end.address, effect);
  if (problem) throw new UsageError(problem, { code: 'INVALID_PROTOCOL' });

  const event = end.event ?? samplesOf(definition, effect)[0];
  return { label: `${end.effect} reports ${JSON.stringify(event)}`, event: event as Signal };
}
