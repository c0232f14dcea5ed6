import type * as FastCheck from 'fast-check';
import { protocol } from '../../machines/protocol.ts';
import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import { runIs } from '../../machines/shared/select.ts';
import { guaranteesOf } from './invariants/guarantees.ts';
import type { Invariant } from './invariants/invariant.ts';
import { type Disturbance, disturbances, ordinaryChoices, startOf } from './offers.ts';
import type { Violation } from './report.ts';
import type { Scenario } from './scenario.ts';
import { largeScenario, type TeamShape } from './scenarios/large.ts';
import type { State, Surroundings } from './surroundings/state.ts';
import { CAN_END, exactSurroundings, STEPS_PER_TASK, walk } from './walk.ts';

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
  planned: { wait: number; kind: number; pick: number }[];
  schedule: Iterator<number>;
}

function scripts(fc: typeof FastCheck, size: number): FastCheck.Arbitrary<Script> {
  const seldom = fc.nat(3).map((value) => value === 3);
  const pick = fc.nat(9_999);

  const member = fc.record({ readOnly: seldom, requirePlan: seldom, freshContext: seldom });
  const after = fc.array(pick, { maxLength: 2 });
  const task = fc.record({ readOnly: seldom, hasCheck: seldom, after });
  const disturbance = fc.record({ wait: fc.nat(4), kind: pick, pick });

  return fc.record({
    shape: fc.record({
      members: fc.array(member, { minLength: size, maxLength: size }),
      tasks: fc.array(task, { minLength: 1, maxLength: 3 * size, size: 'max' }),
      startsRed: seldom,
      concurrency: fc.integer({ min: 1, max: size }),
      planReviewer: fc.constantFrom('lead', 'user'),
      onAsk: fc.constantFrom('wait', 'deny'),
    }),
    planned: fc.array(disturbance, { maxLength: 12 * size, size: 'max' }),
    schedule: fc.infiniteStream(pick),
  });
}

function choose<Item>(items: Item[], pick: number): Item | undefined {
  return items[pick % items.length];
}

/** There are hundreds of ways to misbehave and few to crash, so each kind gets an equal chance. */
function pickDisturbance(offered: Disturbance[], { kind, pick }: Script['planned'][number]) {
  const chosen = choose([...new Set(offered.map((one) => one.kind))], kind);

  return choose(
    offered.filter((one) => one.kind === chosen),
    pick,
  );
}

/** One run: disturbed as the script says, then left to finish. */
async function follow(
  surroundings: Surroundings,
  invariants: Invariant[],
  scenario: Scenario,
  { planned, schedule }: Script,
) {
  const kinds: string[] = [];
  let waited = 0;

  function next(state: State, steps: number) {
    if (steps === 0) return startOf(scenario);
    if (steps >= STEPS_PER_TASK * (scenario.tasks.length + 1)) return undefined;

    const due = planned[kinds.length];
    const isDue = due && waited >= due.wait;
    const disturbance =
      isDue && pickDisturbance(disturbances(scenario, state, surroundings.definition), due);
    waited = disturbance ? 0 : waited + 1;
    if (!disturbance) return choose(ordinaryChoices(scenario, state), schedule.next().value);

    kinds.push(disturbance.kind);
    return disturbance.choice;
  }

  const { trace, state, breach } = await walk(surroundings, invariants, next);
  if (breach || runIs(state.world, 'finished')) return { trace, kinds, breach };

  const message = 'The run was left in peace, and did not finish.';
  return { trace, kinds, breach: { invariant: CAN_END, message } };
}

/**
 * Random runs of a large team, with crashes and faults, held to the checker's invariants.
 *
 * @example
 * const { violations } = await simulate({ seed: 1, members: 16, runs: 100 });
 */
export async function simulate(options: SimulateOptions): Promise<SimulationReport> {
  const fc = await import('fast-check');
  const { seed, runs = 20, members = 8 } = options;
  const surroundings = exactSurroundings(options.protocol ?? protocol);
  const invariants = guaranteesOf(surroundings.definition, options.invariants);
  const report: SimulationReport = { seed, runs: 0, steps: 0, disturbances: {}, violations: [] };

  const property = fc.asyncProperty(scripts(fc, members), async (script) => {
    const scenario = largeScenario(script.shape);
    const { trace, kinds, breach } = await follow(surroundings, invariants, scenario, script);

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
