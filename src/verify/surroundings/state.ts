import { type Address, at } from '../../../machines/shared/addresses.ts';
import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { runIs } from '../../../machines/shared/select.ts';
import type { Signal } from '../../../machines/shared/signals.ts';
import type { Cause, JournalRecord } from '../../kernel/record.ts';
import type { Protocol, Step } from '../../kernel/step.ts';
import { World } from '../../kernel/world.ts';
import type { Choice, Deed, Use } from './choice.ts';

/** A protocol, set up to be played with no host, model or repository. */
export interface Surroundings {
  definition: ProtocolDefinition;
  protocol: Protocol;
  /** Whether call ids are used again once they are free, so that equal states look equal. */
  reusesIds: boolean;
}

/** A run, and the truth about its surroundings, which the charts can only believe. */
export interface State {
  world: World;
  /** Whether a host is starting effects and running the clock. */
  live: boolean;
  /** Where the run's branch really points. */
  ref: string;
  /** Dollars that the provider may really have charged. */
  spent: number;
  /** Actors whose effect the host is cutting short. */
  aborted: readonly Address[];
  /** Tool calls that have no result in their agent's history yet, as `agent id`. */
  unanswered: readonly string[];
  /** The agent programs that have done something in their present prompt, by teammate. */
  programs: Readonly<Record<string, Program>>;
  /** Tasks that a stored run had committed. The names of its commits do not show them. */
  inherited: readonly string[];
}

/** An agent program, in the middle of a prompt. */
export interface Program {
  hasHeard: boolean;
  /** The ids of its calls that have no answer yet. */
  awaits: readonly string[];
  /** What it will do if left alone, before it ends its turn. */
  todo: readonly Deed[];
}

/** What a choice means in one state. */
export interface Stimulus {
  choice: Choice;
  /** The choice in words. In a given state, this identifies it. */
  label: string;
  /** A promise only while a tool call that was never seen before is being parsed. */
  causes(): Cause[] | Promise<Cause[]>;
  /** The agent or user whose words this is, and what they called. */
  said?: { by: string; uses: Use[] };
  /** What happens outside the charts. `live` says that a new host starts. */
  changes?: Partial<Pick<State, 'live' | 'ref' | 'spent' | 'programs'>>;
}

/** What an effect reports as it ends. */
export interface EffectResult extends Pick<Stimulus, 'label' | 'said' | 'changes'> {
  event: Signal | Promise<Signal>;
}

/** One step of a run. */
export interface Transition {
  before: State;
  /** What the surroundings did. */
  move: Stimulus;
  /** The record that it led to. */
  commit: JournalRecord;
  /** The answers that went to the user or to an agent program. */
  answers: Signal<'ANSWER'>[];
  after: State;
}

export function emptyState(): State {
  return {
    world: new World(),
    live: true,
    ref: '',
    spent: 0,
    aborted: [],
    unanswered: [],
    programs: {},
    inherited: [],
  };
}

function stillUnanswered(
  { unanswered }: State,
  { entries = [] }: JournalRecord,
): readonly string[] {
  let open = unanswered;

  for (const { agent, entry } of entries) {
    if (entry.kind === 'result') open = open.filter((call) => call !== `${agent} ${entry.call}`);
    if (entry.kind === 'reply') {
      open = [
        ...open,
        ...entry.content.flatMap((use) => ('id' in use ? `${agent} ${use.id}` : [])),
      ];
    }
  }
  return open;
}

function stillAborted({ aborted }: State, record: JournalRecord, world: World): readonly Address[] {
  if (aborted.length === 0 && !record.aborted) return aborted;

  return [...new Set([...aborted, ...(record.aborted ?? [])])].filter(
    (address) => world.effects.has(address) && !record.effects?.[address],
  );
}

/** A program ends with its prompt. */
function stillRunning(programs: State['programs'], { commit, answers }: Step): State['programs'] {
  const entries = Object.entries(programs);
  if (entries.length === 0) return programs;

  const isOpen = (id: string) => !answers.some(({ call }) => call === id);
  return Object.fromEntries(
    entries
      .filter(([agent]) => commit.effects?.[at.agentTurn(agent)] === undefined)
      .map(([agent, program]) => [agent, { ...program, awaits: program.awaits.filter(isOpen) }]),
  );
}

/** The step that ends with this record, whoever wrote it. `before` stays as it was. */
export function transitionOf(before: State, stimulus: Stimulus, step: Step): Transition {
  const { commit: record, answers } = step;
  const { live = before.live, ref = before.ref, spent = before.spent } = stimulus.changes ?? {};
  const world = before.world.clone();
  world.apply(record);

  const after = {
    world,
    live: live && !runIs(world, 'paused'),
    ref,
    spent,
    aborted: stillAborted(before, record, world),
    unanswered: stillUnanswered(before, record),
    programs: stillRunning(stimulus.changes?.programs ?? before.programs, step),
    inherited: before.inherited,
  };
  return { before, move: stimulus, commit: record, answers, after };
}
