import type { StateValue } from 'xstate';
import type { Address } from './shared/addresses.ts';
import type { StatePath } from './shared/charts.ts';
import type { Effect, OwnEffect } from './shared/effects.ts';
import * as outbox from './shared/outbox.ts';
import type { OwnSignal, Signal } from './shared/signals.ts';
import * as view from './shared/view.ts';

/** Helpers as a user's protocol needs them: its states, signals and effects are not in the built-in types. */

type Work = Effect | (OwnEffect & Record<string, unknown>);

/**
 * Whether an actor exists and is in one of these states, or in a state inside one.
 *
 * @example
 * isIn(find(view, at.teammate('ann')), 'IDLE', 'WORK.listening')
 */
export function isIn<Value extends StateValue>(
  actor: { value: Value } | undefined,
  ...states: (NoInfer<StatePath<Value>> | (string & {}))[]
): boolean {
  return view.isIn(actor, ...(states as StatePath<Value>[]));
}

/**
 * Sends a signal to an actor, within the same record.
 *
 * @example
 * outbox(({ context }) => send(at.task(context.task), { type: 'APPROVED' }))
 */
export function send(to: Address, signal: Signal | OwnSignal): outbox.Directive {
  return outbox.send(to, signal as Signal);
}

/**
 * Starts an effect that runs again if a crash cuts it off. An actor has one at a time.
 *
 * @example
 * outbox(({ context }) => start({ kind: 'licence.scan', commit: context.commit }))
 */
export function start(effect: Work): outbox.Directive {
  return outbox.start(effect as Effect);
}

/**
 * Starts an effect that never runs twice. If a crash cuts it off, the actor gets `LOST`.
 *
 * @example
 * outbox(({ context }) => startOnce({ kind: 'chat.post', text: `${context.id} is merged.` }))
 */
export function startOnce(effect: Work): outbox.Directive {
  return outbox.startOnce(effect as Effect);
}
