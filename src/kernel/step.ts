import type { EventObject } from 'xstate';
import { type Address, chartOf, OUTSIDE } from '../../machines/shared/addresses.ts';
import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import { BlockedError, messageOf } from '../../machines/shared/errors.ts';
import type { Signal } from '../../machines/shared/signals.ts';
import { type ActorSnapshot, pathOf, type View } from '../../machines/shared/view.ts';
import { type Chart, compileChart, type Order, type Reaction } from './chart.ts';
import type { QuietWatchers } from './quiet-watchers.ts';
import { BEGINNING, type Cause, type Input, type JournalRecord } from './record.ts';
import { Transaction } from './transaction.ts';
import type { World } from './world.ts';

/** Far above any real drain: a board of 20,000 tasks takes about a tenth of this. */
const HOP_LIMIT = 1_000_000;

export interface Protocol extends Omit<ProtocolDefinition, 'charts'> {
  charts: Record<string, Chart>;
}

export interface Step {
  commit: JournalRecord;
  /** Answers to the requests that the input made from outside. */
  answers: Signal<'ANSWER'>[];
}

export function compile(definition: ProtocolDefinition): Protocol {
  const charts = Object.entries(definition.charts).map(
    ([name, chart]) => [name, compileChart(name, chart)] as const,
  );
  return { ...definition, charts: Object.fromEntries(charts) };
}

/**
 * Delivers an input, lets the actors mail each other until all is quiet, and returns what changed.
 * It is pure: the same world and input give the same record, and the world stays as it was.
 * `quiet` only saves time. It is for a caller that applies every record to this one world.
 */
export function step(protocol: Protocol, world: World, input: Input, quiet?: QuietWatchers): Step {
  const drain = new Drain(protocol, new Transaction(world, input));

  for (const cause of input.causes) drain.take(cause);
  drain.settle(quiet);

  return { commit: drain.transaction.record, answers: drain.answers };
}

function chartError(place: string, cause: unknown): BlockedError {
  const message = `A chart failed at ${place}: ${messageOf(cause)}`;
  return new BlockedError(message, { code: 'INVALID_PROTOCOL', cause });
}

class Drain {
  readonly transaction: Transaction;
  readonly answers: Signal<'ANSWER'>[] = [];

  readonly #protocol: Protocol;
  readonly #mail: { to: Address; event: EventObject }[] = [];
  #hops = 0;

  constructor(protocol: Protocol, transaction: Transaction) {
    this.#protocol = protocol;
    this.transaction = transaction;
  }

  take(cause: Cause): void {
    const { transaction } = this;

    if (cause.type === 'outcome') {
      if (transaction.effect(cause.address)?.seq !== cause.seq) return;
      transaction.setEffect(cause.address, null);
      this.#mail.push({ to: cause.address, event: cause.event });
    } else if (cause.type === 'timeout') {
      const timer = transaction.timer(cause.timer);
      if (!timer) return;
      transaction.setTimer(cause.timer, null);
      this.#mail.push({ to: timer.address, event: timer.event });
    } else {
      this.#carryOut(OUTSIDE, cause);
    }

    this.#empty();
  }

  /** Watchers read the state, not a trail of messages, so no wake-up can be lost. */
  settle(quiet?: QuietWatchers): void {
    const { transaction } = this;
    const { changed } = transaction;
    const settled = { type: 'SETTLED' };

    const acts = (watcher: Address): boolean => {
      if (watcher.startsWith('#')) return transaction.under(watcher).some(acts);
      if (quiet?.has(watcher)) return false;

      const didAct = this.#deliver(watcher, settled, quiet?.follow(watcher, transaction));
      if (didAct) quiet?.wake(watcher);
      return didAct;
    };

    for (let told = 0; ; this.#empty()) {
      for (; told < changed.length; told++) quiet?.changed(changed[told] as string);
      if (!this.#protocol.watchers.some(acts)) break;
    }

    // The world takes only the net change, so an actor that left a list and came back keeps its place.
    for (const name of changed) quiet?.changed(name);
  }

  #empty(): void {
    // Delivery appends to the array, and the loop sees what is appended.
    for (const { to, event } of this.#mail) {
      if (to === OUTSIDE) {
        if (event.type === 'ANSWER') this.answers.push(event as Signal<'ANSWER'>);
        continue;
      }

      const address = to.startsWith('#') ? (this.transaction.under(to)[0] ?? to) : to;
      if (this.#deliver(address, event)) continue;

      for (const order of this.#protocol.unhandled(this.transaction, address, event as Signal)) {
        this.#carryOut(address, order);
      }
    }

    this.#mail.length = 0;
  }

  #deliver(address: Address, event: EventObject, view: View = this.transaction): boolean {
    if (++this.#hops > HOP_LIMIT) {
      throw chartError(`${address}, on ${event.type}`, 'The charts did not come to rest.');
    }

    const snapshot = this.transaction.actor(address);
    if (!snapshot) return false;

    const reaction = this.#react(address, snapshot, event, view);
    if (!reaction) return false;

    const { transaction } = this;
    const { route } = reaction;
    const isChanged = reaction.snapshot !== snapshot;
    const path = isChanged && pathOf(reaction.value);

    if (path !== false && path !== pathOf(snapshot.value)) {
      transaction.append('moves', [address, event.type, path, route]);
    } else {
      const movesBefore = transaction.record.moves?.length ?? 0;
      transaction.append('stays', [address, event.type, movesBefore, route]);
    }
    if (isChanged) transaction.setActor(address, reaction.snapshot);

    this.#follow(address, reaction);
    return true;
  }

  #react(
    address: Address,
    snapshot: ActorSnapshot,
    event: EventObject,
    view: View,
  ): Reaction | undefined {
    const chart = this.#chart(address);

    try {
      const facts = chart.facts(view, snapshot, event);
      return chart.react(snapshot, { ...event, facts } as EventObject);
    } catch (error) {
      throw chartError(`${address}, in ${pathOf(snapshot.value)} on ${event.type}`, error);
    }
  }

  #follow(address: Address, { orders }: Reaction): void {
    for (const order of orders) this.#carryOut(address, order);
  }

  #chart(address: Address): Chart {
    const chart = this.#protocol.charts[chartOf(address)];
    if (!chart) throw new Error(`No chart runs the actor ${address}.`);
    return chart;
  }

  #spawn(address: Address, input: unknown): void {
    if (this.transaction.actor(address)) throw chartError(address, 'It was spawned twice.');

    try {
      const reaction = this.#chart(address).begin(input);
      const { route, value } = reaction;
      if (route) this.transaction.append('moves', [address, BEGINNING, pathOf(value), route]);
      this.transaction.setActor(address, reaction.snapshot);
      this.#follow(address, reaction);
    } catch (error) {
      throw chartError(`${address}, as it began`, error);
    }
  }

  #carryOut(from: Address, order: Order): unknown {
    const { transaction } = this;
    const { seq, clock } = transaction.record;

    switch (order.type) {
      case 'send':
        return this.#mail.push(order);
      case 'spawn':
        return this.#spawn(order.address, order.input);
      case 'start':
        return transaction.setEffect(from, {
          seq,
          effect: order.effect,
          repeatable: order.repeatable,
        });
      case 'abort':
        return transaction.append('aborted', from);
      case 'abandon':
        return transaction.setEffect(from, null);
      case 'schedule': {
        const timer = { address: from, event: order.event, due: clock + order.delay };
        return transaction.setTimer(`${from} ${order.id}`, timer);
      }
      case 'unschedule':
        return transaction.setTimer(`${from} ${order.id}`, null);
      case 'keep':
        return transaction.setNote(order.key, order.value);
      case 'post':
        return transaction.post(order.inbox, order.letter);
      case 'take':
        return transaction.take(order.inbox, order.ids);
      case 'record':
        return transaction.append('entries', { agent: order.agent, entry: order.entry });
      case 'publish':
        return transaction.append('notices', order.notice);
      default:
        throw chartError(
          from,
          `It emitted "${(order as EventObject).type}", which is no directive.`,
        );
    }
  }
}
