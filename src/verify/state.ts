import type { Address } from '../../machines/shared/addresses.ts';
import { runIs } from '../../machines/shared/select.ts';
import type { Cause, JournalRecord } from '../kernel/record.ts';
import { type Protocol, step } from '../kernel/step.ts';
import { World } from '../kernel/world.ts';
import type { Scenario, Use } from './scenario.ts';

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
}

/** One thing that can happen next. In a given state, its label identifies it. */
export interface Move {
  label: string;
  /** What sort of disturbance this is, if it is one. */
  kind?: string;
  causes(): Cause[] | Promise<Cause[]>;
  /** The agent or user whose words this is, and what they called. */
  said?: { by: string; uses: Use[] };
  /** What happens outside the charts. */
  changes?: Partial<Pick<State, 'live' | 'ref' | 'spent'>>;
}

export interface Transition {
  before: State;
  move: Move;
  commit: JournalRecord;
  after: State;
}

export interface Stage {
  protocol: Protocol;
  scenario: Scenario;
  /** Whether ids are used again once they are free, so that equal states look equal. */
  canonical: boolean;
}

export function baseOf({ startsRed }: Scenario): string {
  return startsRed ? 'base!' : 'base';
}

export function emptyState(scenario: Scenario): State {
  return {
    world: new World(),
    live: true,
    ref: baseOf(scenario),
    spent: 0,
    aborted: [],
    unanswered: [],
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

function stillAborted({ aborted }: State, commit: JournalRecord, world: World): readonly Address[] {
  if (aborted.length === 0 && !commit.aborted) return aborted;

  return [...new Set([...aborted, ...(commit.aborted ?? [])])].filter(
    (address) => world.effects.has(address) && !commit.effects?.[address],
  );
}

/** Makes a move with the production `step`. The state that it starts from stays as it was. */
export async function play({ protocol }: Stage, before: State, move: Move): Promise<Transition> {
  const { live, ref, spent } = { ...before, ...move.changes };
  const input = { causes: await move.causes(), time: 0, clock: 0, live };
  const { commit } = step(protocol, before.world, input);

  const world = before.world.clone();
  world.apply(commit);

  const after = {
    world,
    live: live && !runIs(world, 'paused'),
    ref,
    spent,
    aborted: stillAborted(before, commit, world),
    unanswered: stillUnanswered(before, commit),
  };
  return { before, move, commit, after };
}
