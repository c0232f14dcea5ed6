import { listed } from '../../machines/shared/addresses.ts';
import type { ChartName, Contexts } from '../../machines/shared/charts.ts';
import type { ChartDefinition } from '../../machines/shared/definition.ts';
import { DEAD_LETTERS, type Inbox } from '../../machines/shared/mail.ts';
import { type ActorSnapshot, stateOf } from '../../machines/shared/view.ts';
import { NO_BATCH } from '../../machines/turn/batch.ts';
import type { Chart, Reaction } from '../kernel/chart.ts';
import type { World } from '../kernel/world.ts';
import { boundedChart } from './charts.ts';
import { Memo } from './memo.ts';
import type { State } from './state.ts';

/**
 * When two states count as one. What is dropped here either decides nothing, or counts towards a
 * limit that no scenario comes near: the window, the token cap, 50 idle messages, 5 repeats.
 */

const FORGET: { [Name in ChartName]?: (snapshot: ActorSnapshot<Contexts[Name]>) => object } = {
  run: () => ({ chatter: 0 }),
  limiter: ({ context: { ledger } }) => ({ ledger: { ...ledger, tokens: 0 } }),
  turn: ({ context: { batch, reservation }, value }) => ({
    tokens: 1,
    freshBytes: 0,
    backoffMs: 0,
    hasWorked: false,
    reservation: reservation && { ...reservation, tokens: 0 },
    batch: stateOf({ value }) === 'acting' ? { ...batch, digest: '' } : NO_BATCH,
  }),
};

/** How an actor came to one of these states has no bearing on what happens next. */
const AT_AN_END = /^(completed|cancelled|approved|rejected|forced|denied|expired|used)$/;

/** The lists whose order decides who is served first. */
const LINES = [
  listed.tagged('queued'),
  listed.tagged('resting'),
  listed.tagged('submitted'),
  listed.tasksIn('pending'),
];

const numbers = new Map<string, number>();
const numbered = new WeakMap<object, number>();
const abstracted = new WeakMap<ChartDefinition, Chart>();

function numberOf(text: string): number {
  let number = numbers.get(text);
  if (number === undefined) {
    number = numbers.size;
    numbers.set(text, number);
  }
  return number;
}

function numberOnce<Part extends object>(part: Part, describe: (part: Part) => unknown): number {
  let number = numbered.get(part);
  if (number === undefined) {
    number = numberOf(JSON.stringify(describe(part)));
    numbered.set(part, number);
  }
  return number;
}

/** A chart that forgets what does not matter, and works out each distinct reaction only once. */
export function abstractChart(name: string, definition: ChartDefinition): Chart {
  const known = abstracted.get(definition);
  if (known) return known;

  const chart = boundedChart(name, definition);
  const forget = FORGET[name as ChartName] as ((snapshot: ActorSnapshot) => object) | undefined;
  const snapshots = new Map<string, ActorSnapshot>();
  const beginnings = new Map<string, Reaction>();
  const reactions = new Map<ActorSnapshot, Memo<Reaction | undefined>>();

  function canonical(reaction: Reaction): Reaction {
    const { snapshot } = reaction;
    if (!snapshot) return reaction;

    const kept = {
      ...snapshot,
      context: { ...(snapshot.context as object), ...forget?.(snapshot) },
    };
    const text = JSON.stringify(kept);
    if (!snapshots.has(text)) snapshots.set(text, kept);
    return { ...reaction, snapshot: snapshots.get(text) ?? kept };
  }

  const abstract: Chart = {
    facts: chart.facts,

    begin(input) {
      const key = JSON.stringify(input);
      const reaction = beginnings.get(key) ?? canonical(chart.begin(input));
      beginnings.set(key, reaction);
      return reaction;
    },

    react(snapshot, delivered) {
      if (!reactions.has(snapshot)) reactions.set(snapshot, new Memo());

      return reactions.get(snapshot)?.once(delivered, (event) => {
        const reaction = chart.react(snapshot, event);
        return reaction && canonical(reaction);
      });
    },
  };
  abstracted.set(definition, abstract);
  return abstract;
}

function describeActor({ value, context, keys }: ActorSnapshot): unknown {
  const { id, spawned } = context as { id?: string; spawned?: string[] };
  const isOver = id !== undefined && AT_AN_END.test(stateOf({ value }));
  return [keys[0], value, isOver ? [id, spawned?.length] : context];
}

function describeInbox({ letters }: Inbox): unknown {
  return letters.map(({ to, type, from, task, request, urgency }) => [
    to,
    type,
    from,
    task,
    request,
    urgency,
  ]);
}

/** Equal for states that differ only in ids, texts, sequence numbers and dead letters. */
export function keyOf({ world, live, ref, spent, aborted, unanswered }: State): string {
  const parts = [numberOnce(world.note('settings') as object, (settings) => settings)];

  for (const [, snapshot] of world.actors) parts.push(numberOnce(snapshot, describeActor));
  for (const timer of world.timers.keys()) parts.push(numberOf(timer));
  for (const [name, inbox] of world.inboxes) {
    const matters = inbox.letters.length > 0 && name !== DEAD_LETTERS;
    if (matters) parts.push(numberOnce(inbox, describeInbox));
  }
  for (const [address, { seq, effect }] of world.effects) {
    // The tip that a worktree starts from shows in nothing that the environment says later.
    parts.push(numberOf(`${address} ${effect.kind} ${seq <= world.startedUpTo}`));
  }
  for (const line of LINES) {
    const waiting = world.under(line);
    if (waiting.length > 1) parts.push(numberOf(line + waiting.join()));
  }
  for (const text of [...aborted, ...unanswered]) parts.push(numberOf(text));
  parts.push(numberOf(`${live} ${ref} ${spent}`));

  return Uint32Array.from(parts).sort().join();
}

/** Letter ids need only differ among unread letters, so the count goes back when it can. */
export function reuseLetterIds(world: World): void {
  let highest = 0;
  for (const [name, { letters }] of world.inboxes) {
    const last = name === DEAD_LETTERS ? undefined : letters.at(-1);
    if (last) highest = Math.max(highest, Number(last.id.slice('msg_'.length)));
  }
  world.letterCount = highest;
}
