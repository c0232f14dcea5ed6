import {
  type ActionFunction,
  type AnyActorScope,
  type EventObject,
  enqueueActions,
  type MachineContext,
  type ParameterizedObject,
} from 'xstate';
import { type Address, type AddressOf, at } from './addresses.ts';
import type { Caller } from './calls.ts';
import type { ChartName, Charts } from './charts.ts';
import type { Effect } from './effects.ts';
import type { Notice } from './events.ts';
import type { Draft, Letter } from './mail.ts';
import { type Notes, noteKey } from './notes.ts';
import type { Signal } from './signals.ts';
import type { Entry, Image } from './transcript.ts';

/** All that a chart can ask for. It emits these; the kernel records them and then carries them out. */
export type Directive =
  | { type: 'send'; to: Address; event: Signal }
  | { type: 'spawn'; address: Address; input: unknown }
  /** An actor has one effect at a time. Only a `repeatable` one runs again after a crash. */
  | { type: 'start'; effect: Effect; repeatable: boolean }
  /** Cuts the actor's effect short. Its outcome still arrives. */
  | { type: 'abort' }
  /** Cuts the actor's effect short and forgets it. */
  | { type: 'abandon' }
  | { type: 'keep'; key: string; value: unknown }
  | { type: 'post'; inbox: string; letter: Omit<Letter, 'id'> }
  | { type: 'take'; inbox: string; ids: string[] }
  | { type: 'record'; agent: string; entry: Entry }
  | { type: 'publish'; notice: Notice };

/**
 * A named action that does nothing but emit the directives that `decide` returns.
 *
 * @example
 * const actions = { warn: outbox(({ context }) => send(at.task(context.id), { type: 'LATE' })) };
 */
export function outbox<
  Context extends MachineContext,
  Event extends EventObject,
  Params extends ParameterizedObject['params'] | undefined,
>(
  decide: (args: { context: Context; event: Event }, params: Params) => Directive | Directive[],
): ActionFunction<Context, Event, Event, Params, never, never, never, never, Directive> {
  // What `enqueue.emit` comes to, without the dozen closures that `enqueueActions` makes each time.
  function resolve(
    scope: AnyActorScope,
    snapshot: unknown,
    info: Parameters<typeof decide>[0] & Pick<AnyActorScope, 'self' | 'system'>,
    params: Params,
  ) {
    const decided = decide(info, params);

    for (const event of Array.isArray(decided) ? decided : [decided]) {
      const exec = () => scope.defer(() => scope.emit(event));
      scope.actionExecutor({ type: 'xstate.emit', info, params: { event }, exec });
    }
    return [snapshot];
  }

  const action: ReturnType<typeof outbox<Context, Event, Params>> = enqueueActions(() => {});
  return Object.assign(action, { resolve, takesParams: decide.length > 1 });
}

export function send(to: Address, event: Signal): Directive {
  return { type: 'send', to, event };
}

/**
 * Makes an actor of the chart that its address starts with. One from `at` says which input it takes.
 *
 * @example
 * outbox(({ context }) => spawn(`review:${context.id}`, { task: context.id }))
 */
export function spawn<Name = unknown>(
  address: AddressOf<Name>,
  input: Name extends ChartName ? Charts[Name]['input'] : unknown,
): Directive {
  return { type: 'spawn', address, input };
}

export function start(effect: Effect): Directive {
  return { type: 'start', effect, repeatable: true };
}

export function startOnce(effect: Effect): Directive {
  return { type: 'start', effect, repeatable: false };
}

/**
 * Stores a note: bulk that a snapshot refers to but does not hold.
 *
 * @example
 * outbox(({ context }) => keep('trouble', 'The scan failed.', context.id))
 */
export function keep<Kind extends keyof Notes>(
  kind: Kind,
  value: Notes[Kind],
  id?: string,
): Directive {
  return { type: 'keep', key: noteKey(kind, id), value };
}

/** Adds to an agent's transcript. */
export function record({ agent }: { agent: string }, entry: Entry): Directive {
  return { type: 'record', agent, entry };
}

export function forget(kind: keyof Notes, id?: string): Directive {
  return { type: 'keep', key: noteKey(kind, id), value: null };
}

export function take(inbox: string, letters: readonly Letter[]): Directive[] {
  return letters.length > 0 ? [{ type: 'take', inbox, ids: letters.map(({ id }) => id) }] : [];
}

/**
 * Adds an event to the run's log.
 *
 * @example
 * outbox(() => publish({ type: 'waiting', from: RUNTIME, reason: 'A scan.', ms: 0 }))
 */
export function publish(notice: Notice): Directive {
  return { type: 'publish', notice };
}

/**
 * Sends a letter to a member.
 *
 * @example
 * outbox(() => mail(LEAD, { type: 'message', from: RUNTIME, content: 'The scan is slow.' }))
 */
export function mail(to: string, draft: Draft): Directive {
  return send(at.member(to), { type: 'MAIL', draft });
}

export function reply(caller: Caller, text: string, isError: boolean, images?: Image[]): Directive {
  return send(caller.replyTo, {
    type: 'ANSWER',
    call: caller.call,
    text,
    isError,
    ...(images && { images }),
  });
}

/**
 * Grants a request. Each request gets one answer or one refusal.
 *
 * @example
 * outbox((_, { caller }) => answer(caller, { accepted: true }))
 */
export function answer(caller: Caller, value: object): Directive {
  return reply(caller, JSON.stringify(value), false);
}

/**
 * Turns a request down. An agent reads `error` as its tool's result.
 *
 * @example
 * outbox((_, { caller }) => refuse(caller, 'Not on a Friday.'))
 */
export function refuse(caller: Caller, error: string): Directive {
  return reply(caller, JSON.stringify({ error }), true);
}
