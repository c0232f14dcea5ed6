import type * as FastCheck from 'fast-check';
import { protocol } from '../../machines/protocol.ts';
import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import { runIs } from '../../machines/shared/select.ts';
import { compileForChecking } from './charts.ts';
import { opening } from './environment/host.ts';
import { disturbances, ordinaryMoves } from './environment/moves.ts';
import { guarantees } from './invariants/guarantees.ts';
import { type Breach, breachOfState, type Invariant } from './invariants/invariant.ts';
import type { TraceStep, Violation } from './report.ts';
import { largeScenario, type TeamShape } from './scenarios/large.ts';
import { emptyState, type Move, type Stage, type State } from './state.ts';
import { attempt, CAN_END } from './walk.ts';

/** Many times what a task takes, even when it is tried again and again. */
const STEPS_PER_TASK = 500;

export interface SimulateOptions {
  /** The same seed and options give the same runs. */
  seed: number;
  /** By default 20. */
  runs?: number;
  /** The size of the team, by default 8. It gets up to three times as many tasks. */
  members?: number;
  protocol?: ProtocolDefinition;
  invariants?: Invariant[];
}

export interface SimulationReport {
  seed: number;
  runs: number;
  steps: number;
  /** How often each kind of disturbance happened. */
  disturbances: Record<string, number>;
  /** The first violation, in the simplest run that still shows it. */
  violations: Violation[];
}

interface Script {
  shape: TeamShape;
  /** After `wait` ordinary steps, one disturbance: first its kind is picked, then one of that kind. */
  upsets: { wait: number; kind: number; pick: number }[];
  schedule: Iterator<number>;
}

function scripts(fc: typeof FastCheck, size: number): FastCheck.Arbitrary<Script> {
  const seldom = fc.nat(3).map((value) => value === 3);
  const pick = fc.nat(9_999);

  const member = fc.record({ readOnly: seldom, requirePlan: seldom, freshContext: seldom });
  const after = fc.array(pick, { maxLength: 2 });
  const task = fc.record({ readOnly: seldom, hasCheck: seldom, after });
  const upset = fc.record({ wait: fc.nat(4), kind: pick, pick });

  return fc.record({
    shape: fc.record({
      members: fc.array(member, { minLength: size, maxLength: size }),
      tasks: fc.array(task, { minLength: 1, maxLength: 3 * size, size: 'max' }),
      startsRed: seldom,
      concurrency: fc.integer({ min: 1, max: size }),
      planReviewer: fc.constantFrom('lead', 'user'),
      onAsk: fc.constantFrom('wait', 'deny'),
    }),
    upsets: fc.array(upset, { maxLength: 12 * size, size: 'max' }),
    schedule: fc.infiniteStream(pick),
  });
}

function choose<Item>(items: Item[], pick: number): Item | undefined {
  return items[pick % items.length];
}

/** There are hundreds of ways to misbehave and few to crash, so each kind gets an equal chance. */
function upsetOf(stage: Stage, state: State, { kind, pick }: Script['upsets'][number]) {
  const moves = disturbances(stage, state);
  const chosen = choose([...new Set(moves.map((move) => move.kind))], kind);

  return choose(
    moves.filter((move) => move.kind === chosen),
    pick,
  );
}

/** One run, with nothing abstracted: disturbed as the script says, then left to finish. */
async function walk(stage: Stage, invariants: Invariant[], { upsets, schedule }: Script) {
  const { scenario } = stage;
  const trace: TraceStep[] = [];
  const kinds: string[] = [];
  const end = (breach?: Breach) => ({ trace, kinds, breach });

  let state = emptyState(scenario);
  let move: Move | undefined = opening(scenario);
  let waited = 0;

  while (move && trace.length < STEPS_PER_TASK * (scenario.tasks.length + 1)) {
    const { transition, breach } = await attempt(stage, invariants, state, move);
    if (transition) trace.push({ label: move.label, commit: transition.commit });
    if (breach) return end(breach);

    state = transition.after;
    const broken = breachOfState(invariants, state);
    if (broken || runIs(state.world, 'finished')) return end(broken);

    const upset = upsets[kinds.length];
    move = upset && waited >= upset.wait ? upsetOf(stage, state, upset) : undefined;
    waited = move ? 0 : waited + 1;

    if (move) kinds.push(move.kind ?? '');
    else move = choose(ordinaryMoves(stage, state), schedule.next().value);
  }

  return end({ invariant: CAN_END, message: 'The run was left in peace, and did not finish.' });
}

/** Random runs of a large team, with crashes and faults, held to the checker's invariants. */
export async function simulate(options: SimulateOptions): Promise<SimulationReport> {
  const fc = await import('fast-check');
  const { seed, runs = 20, members = 8 } = options;
  const compiled = compileForChecking(options.protocol ?? protocol);
  const invariants = [...guarantees, ...(options.invariants ?? [])];
  const report: SimulationReport = { seed, runs: 0, steps: 0, disturbances: {}, violations: [] };

  const property = fc.asyncProperty(scripts(fc, members), async (script) => {
    const scenario = largeScenario(script.shape);
    const stage = { protocol: compiled, scenario, canonical: false };
    const { trace, kinds, breach } = await walk(stage, invariants, script);

    // The runs that shrink a failure are not counted.
    if (report.violations.length === 0) {
      report.runs += 1;
      report.steps += trace.length;
      for (const kind of kinds) report.disturbances[kind] = (report.disturbances[kind] ?? 0) + 1;
    }

    if (breach) report.violations = [{ scenario: scenario.name, ...breach, trace }];
    return breach === undefined;
  });

  const { failed, errorInstance } = await fc.check(property, {
    seed,
    numRuns: runs,
    unbiased: true,
  });
  if (failed && report.violations.length === 0) throw errorInstance;
  return report;
}
