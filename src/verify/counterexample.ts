import { type Address, chartOf } from '../../machines/shared/addresses.ts';
import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import { reactionsOf } from '../diagram/highlight.ts';
import type { JournalRecord } from '../kernel/record.ts';
import { forcingOf } from './charts.ts';
import type { Breach } from './invariants/invariant.ts';
import type { TraceStep, Violation } from './report.ts';
import type { Choice } from './surroundings/choice.ts';
import { emptyState, type State } from './surroundings/state.ts';
import { exactSurroundings, walk } from './walk.ts';

/**
 * Plays the choices that led to a breach, and says whom to look at. If a guard was forced, each
 * input is also given to the protocol as it was written: where the two part, the guard mattered.
 */
export async function counterexampleOf(
  definition: ProtocolDefinition,
  { choices, ...breach }: Breach & { choices: Choice[] },
): Promise<Omit<Violation, 'scenario'>> {
  const forcing = forcingOf(definition);
  const forced = exactSurroundings(definition);
  const written = forcing && exactSurroundings(forcing.written);

  const trace: TraceStep[] = [];
  let state = emptyState();

  for (const choice of choices) {
    const once = (_: State, steps: number) => (steps === 0 ? choice : undefined);
    const played = await walk(forced, [], once, state);
    const [step] = played.trace;
    if (!step) break;

    const [sound] = written ? (await walk(written, [], once, state)).trace : [];
    const actor = forcing && sound && firstToDiffer(step.commit, sound.commit, forcing.guard);
    trace.push(actor ? { ...step, actor, wasForced: true } : step);
    state = played.state;
  }

  const last = trace.at(-1);
  if (last) last.actor ??= trace.findLast(({ actor }) => actor)?.actor ?? namedIn(breach, state);
  return { ...breach, forcedGuard: forcing?.guard, trace };
}

/** The first actor of the guard's chart that answered otherwise in one record than in the other. */
function firstToDiffer(a: JournalRecord, b: JournalRecord, guard: string): Address | undefined {
  const [ours = [], theirs = []] = [a, b].map((record) =>
    reactionsOf(record).filter(({ address }) => guard.startsWith(`${chartOf(address)}.`)),
  );
  const [longer, other] = ours.length < theirs.length ? [theirs, ours] : [ours, theirs];

  return longer.find(
    ({ address, route }, at) => address !== other[at]?.address || route !== other[at]?.route,
  )?.address;
}

/** A complaint gives an address, or begins with the name of a member or the id of a task. */
function namedIn({ message }: Breach, { world }: State): Address | undefined {
  const words = message.split(/[.,:]?(?:\s|$)/);
  const addresses = world.actors.map(([address]) => address);

  return (
    words.find((word) => word.includes(':') && addresses.includes(word)) ??
    ['', 'teammate:', 'task:'].map((chart) => chart + words[0]).find((one) => world.actor(one))
  );
}
