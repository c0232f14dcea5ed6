import { NO_PROMPT } from '../../machines/agent-turn/setup.ts';
import { type Address, chartOf, listed } from '../../machines/shared/addresses.ts';
import type { ChartName, Contexts, StateOf } from '../../machines/shared/charts.ts';
import type { ChartDefinition } from '../../machines/shared/definition.ts';
import { DEAD_LETTERS, type Inbox, type Letter } from '../../machines/shared/mail.ts';
import { all, noteOf } from '../../machines/shared/select.ts';
import { type ActorSnapshot, stateOf } from '../../machines/shared/view.ts';
import { NO_HISTORY } from '../../machines/teammate/history.ts';
import { NO_BATCH } from '../../machines/turn/batch.ts';
import { NO_WAITS } from '../../machines/turn/cache-lifetime.ts';
import { NOTHING_RESENT } from '../../machines/turn/resending.ts';
import { NOTHING_COUNTED } from '../../machines/turn/window.ts';
import type { Chart, Reaction } from '../kernel/chart.ts';
import type { World } from '../kernel/world.ts';
import { boundedChart } from './charts.ts';
import { Memo } from './memo.ts';
import type { State } from './surroundings/state.ts';

/**
 * When two states count as one. What is dropped here either decides nothing, or counts towards a
 * limit that no scenario comes near: the window, the token cap, the warning of a loop, the cost
 * of a history.
 * Fields are dropped by name, so all that a protocol adds is kept.
 */

const FORGET: { [Name in ChartName]?: (snapshot: ActorSnapshot<Contexts[Name]>) => object } = {
  limiter: ({ context: { ledger } }) => ({ ledger: { ...ledger, tokens: 0 } }),
  teammate: () => ({ history: NO_HISTORY }),
  turn: ({ context: { batch, reservation, profile, whole }, value }) => ({
    ...(profile !== 'lead' && { hasCalledTools: true }),
    tokens: whole ? 0 : 1,
    freshBytes: 0,
    backoffMs: 0,
    counted: NOTHING_COUNTED,
    waits: NO_WAITS,
    resending: NOTHING_RESENT,
    whole: whole && { tokens: 1, freshBytes: 0 },
    hasWorked: false,
    reservation: reservation && { ...reservation, tokens: 0 },
    batch: stateOf({ value }) === 'acting' ? batch : NO_BATCH,
  }),
  'agent-turn': ({ context: { prompt }, value }) => ({
    session: null,
    hasWorked: false,
    hasCalledTools: true,
    prompt: stateOf({ value }) === 'prompting' ? prompt : NO_PROMPT,
  }),
  'metered-call': ({ context: { reservation } }) => ({
    reservation: reservation && { ...reservation, tokens: 0 },
  }),
};

interface History<Name extends ChartName> {
  ends: StateOf<Name>[];
  fields: (keyof Contexts[Name])[];
}

/** How an actor came to one of these ends has no bearing on what happens next. */
const HISTORIES: { [Name in ChartName]?: History<Name> } = {
  task: {
    ends: ['completed', 'cancelled'],
    fields: [
      ...([
        'blockedBy',
        'depth',
        'number',
        'owner',
        'attempt',
        'slot',
        'ownerLeft',
        'failedTries',
      ] as const),
      ...(['spent', 'waiter', 'commit', 'savedRef'] as const),
    ],
  },
  shutdown: { ends: ['approved', 'rejected', 'forced'], fields: ['by'] },
  approval: { ends: ['denied', 'expired', 'used'], fields: ['caller', 'scope'] },
};

/** The built-in notes. They hold texts or never change, but for the settings and the files of a task in line. */
const INERT_NOTE =
  /^(settings|prefix|goal|followUps|testChanges|rules|summary|redTip|role|brief|task|result|commitMessage|trouble|compaction|plan|question|letter|heard|batchFiles|ownFile|changedFiles|conflicts)(:|$)/;

/** The lists whose order decides who is served first. */
const LINES = [
  listed.tagged('queued'),
  listed.tagged('resting'),
  listed.tagged('submitted'),
  listed.tasksIn('pending'),
  listed.line,
];

const numbers = new Map<string, number>();
const numbered = new WeakMap<object, number>();
const numberedActors = new WeakMap<ActorSnapshot, { address: Address; number: number }>();
const isInert = new Map<string, boolean>();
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

  function memoFor(snapshot: ActorSnapshot) {
    const memo = new Memo((event) => {
      const reaction = chart.react(snapshot, event);
      return reaction && canonical(reaction);
    });
    reactions.set(snapshot, memo);
    return memo;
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
      return (reactions.get(snapshot) ?? memoFor(snapshot)).once(delivered);
    },
  };
  abstracted.set(definition, abstract);
  return abstract;
}

function describeActor(address: Address, { value, context }: ActorSnapshot): unknown {
  const history = HISTORIES[chartOf(address) as ChartName];
  const { ends = [], fields = [] }: { ends?: string[]; fields?: string[] } = history ?? {};
  if (!ends.includes(stateOf({ value }))) return [value, context];

  return [value, Object.entries(context as object).filter(([field]) => !fields.includes(field))];
}

/** Actors of an added chart can have equal snapshots, so the address is part of what is numbered. */
function numberOfActor(address: Address, snapshot: ActorSnapshot): number {
  const known = numberedActors.get(snapshot);
  if (known?.address === address) return known.number;

  const number = numberOf(address + JSON.stringify(describeActor(address, snapshot)));
  numberedActors.set(snapshot, { address, number });
  return number;
}

/** The notes that charts may decide on, in words: those that a protocol adds, and how many texts are unheard. */
export function ownNotesOf({ notes }: World): string[] {
  const texts: string[] = [];
  for (const key of notes.keys()) {
    if (!isInert.has(key)) isInert.set(key, INERT_NOTE.test(key));
    if (isInert.get(key)) continue;

    const note = notes.get(key);
    texts.push(
      `${key} ${key.startsWith('unheard:') ? (note as string[]).length : JSON.stringify(note)}`,
    );
  }
  return texts;
}

/** These letters only inform: they wake nobody, and nobody answers them. */
const informs = ({ type }: Letter) => type === 'base_checked';

function describeInbox({ letters }: Inbox): unknown {
  return letters
    .filter((letter) => !informs(letter))
    .map(({ to, type, from, task, request, urgency }) => [to, type, from, task, request, urgency]);
}

/** Equal for states that differ only in ids, texts, sequence numbers and dead letters. */
export function keyOf({ world, live, ref, spent, aborted, unanswered, programs }: State): string {
  const parts = [numberOnce(world.note('settings') as object, (settings) => settings)];

  for (const [address, snapshot] of world.actors) parts.push(numberOfActor(address, snapshot));
  for (const timer of world.timers.keys()) parts.push(numberOf(timer));
  for (const [name, inbox] of world.inboxes) {
    const matters = name !== DEAD_LETTERS && !inbox.letters.every(informs);
    if (matters) parts.push(numberOnce(inbox, describeInbox));
  }
  for (const [address, pending] of world.effects) {
    // The tip that a worktree starts from shows in nothing that the surroundings say later.
    parts.push(numberOnce(pending, ({ effect }) => [address, effect.kind]));
    if (pending.seq > world.startedUpTo) parts.push(numberOf(`${address} is held`));
  }
  for (const { context } of all(world, 'task', listed.line)) {
    // Every conflict of the surroundings is in the same file.
    parts.push(numberOf(`${context.id} changes ${noteOf(world, 'changedFiles', context.id)}`));
  }
  for (const line of LINES) {
    const waiting = world.under(line);
    if (waiting.length > 1) parts.push(numberOf(line + waiting.join()));
  }
  for (const text of [...aborted, ...unanswered, ...ownNotesOf(world)]) parts.push(numberOf(text));
  for (const program of Object.entries(programs)) parts.push(numberOf(JSON.stringify(program)));
  parts.push(numberOf(`${live} ${ref} ${spent}`));

  // As bytes, the key is shorter and quicker to make than in digits.
  return Buffer.from(Uint32Array.from(parts).sort().buffer).toString('latin1');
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
