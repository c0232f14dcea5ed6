import { protocol } from '../../machines/protocol.ts';
import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import { all, noteOf, runIs, settingsOf, the } from '../../machines/shared/select.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import { isIn } from '../../machines/shared/view.ts';
import { queueOf } from '../../machines/turn/batch.ts';
import type { JournalRecord } from '../../src/kernel/record.ts';
import { World } from '../../src/kernel/world.ts';
import { migrate } from '../../src/store/migrations/index.ts';
import { guaranteesOf } from '../../src/verify/invariants/guarantees.ts';
import type { Invariant } from '../../src/verify/invariants/invariant.ts';
import { ordinaryChoices } from '../../src/verify/offers.ts';
import type { Choice } from '../../src/verify/surroundings/choice.ts';
import { callsInFlight, worstCaseOf } from '../../src/verify/surroundings/model.ts';
import { emptyState, type State } from '../../src/verify/surroundings/state.ts';
import {
  CAN_END,
  exactSurroundings,
  hasEnded,
  STEPS_PER_TASK,
  type Walk,
  walk,
} from '../../src/verify/walk.ts';

interface ResumeToEndOptions {
  protocol?: ProtocolDefinition;
  /** Held beside the built-in guarantees. */
  invariants?: Invariant[];
  /** What the user changes on resuming, such as a cap. */
  settings?: Partial<Settings>;
}

function unansweredIn(world: World): string[] {
  const prompting = all(world, 'agent-turn').filter((turn) => isIn(turn, 'prompting'));

  return [
    ...all(world, 'turn').flatMap(({ context: { agent, batch } }) =>
      [...batch.open, ...queueOf(batch, noteOf(world, 'calls', agent) ?? [])].map(
        ({ id }) => `${agent} ${id}`,
      ),
    ),
    ...prompting.flatMap(({ context: { agent, prompt } }) =>
      [...prompt.open.filter(({ isShown }) => isShown), ...prompt.running].map(
        ({ id }) => `${agent} ${id}`,
      ),
    ),
  ];
}

/** A stored call costs at most what it reserved, which in format 1 was the listed price. */
function unreservedIn(world: World): number {
  const worst = callsInFlight(world).reduce((sum, call) => sum + worstCaseOf(world, call), 0);
  return Math.max(0, worst - the(world, 'limiter').context.ledger.reserved);
}

/** What a stored run believes of its surroundings is taken for true. Its host is dead. */
function stateAfter(records: readonly JournalRecord[]): State {
  const world = new World();
  for (const record of records) world.apply(migrate(record));

  return {
    ...emptyState(),
    world,
    live: false,
    spent: -unreservedIn(world),
    ref: the(world, 'merge-queue').context.tip,
    unanswered: unansweredIn(world),
    inherited: all(world, 'task').flatMap(({ context }) => (context.commit ? context.id : [])),
  };
}

function nextChoice(state: State): Choice | undefined {
  if (hasEnded(state)) return undefined;

  const [ordinary] = ordinaryChoices({}, state);
  const waitsForTheUser =
    settingsOf(state.world).ending === 'manual' && runIs(state.world, 'running');
  return ordinary ?? (waitsForTheUser ? { type: 'user', command: { command: 'stop' } } : undefined);
}

/**
 * Migrates and folds a stored run, resumes it, and makes ordinary choices until it finishes or
 * pauses at a cap. The user stops a run that ends only on their word, once nothing else happens.
 */
export async function resumeToEnd(
  records: readonly JournalRecord[],
  { protocol: definition = protocol, invariants = [], settings }: ResumeToEndOptions = {},
): Promise<Walk> {
  const from = stateAfter(records);
  if (runIs(from.world, 'finished')) return { trace: [], state: from };

  const limit = STEPS_PER_TASK * (all(from.world, 'task').length + 1);
  const choose = (state: State, steps: number): Choice | undefined => {
    if (steps === 0) return { type: 'restart', settings };
    return steps < limit ? nextChoice(state) : undefined;
  };

  const held = guaranteesOf(definition, invariants);
  const result = await walk(exactSurroundings(definition), held, choose, from);
  if (result.breach || hasEnded(result.state)) return result;

  const message = 'The run was resumed and left in peace, and did not finish.';
  return { ...result, breach: { invariant: CAN_END, message } };
}
