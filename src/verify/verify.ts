import { protocol } from '../../machines/protocol.ts';
import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import { UsageError } from '../../machines/shared/errors.ts';
import { explore } from './explore.ts';
import { guaranteesOf } from './invariants/guarantees.ts';
import type { Invariant } from './invariants/invariant.ts';
import type { ScenarioReport, VerifyReport } from './report.ts';
import type { Scenario } from './scenario.ts';
import { scenarios } from './scenarios/index.ts';

/** A changed chart can have endless states. This is several times the largest built-in scenario. */
const MAX_STATES = 500_000;

export interface VerifyOptions {
  /** By default, the charts that Partitur runs. */
  protocol?: ProtocolDefinition;
  /** Built-in scenarios by name, or your own. By default, all that are built in. */
  scenarios?: (string | Scenario)[];
  /** Checked beside the built-in guarantees. */
  invariants?: Invariant[];
  /** A scenario with more states than this is reported as incomplete. */
  maxStates?: number;
  onScenario?(report: ScenarioReport): void;
}

function scenarioNamed(name: string): Scenario {
  const scenario = scenarios.find((candidate) => candidate.name === name);
  if (scenario) return scenario;

  const names = scenarios.map((candidate) => candidate.name).join(', ');
  throw new UsageError(`There is no scenario "${name}". Use one of: ${names}.`);
}

/**
 * Model-checks a protocol. Each scenario reports its first violation, if it has one.
 *
 * @example
 * const { violations } = await verify({ protocol, scenarios: ['merge'] });
 * for (const { label } of violations[0]?.trace ?? []) console.log(label);
 */
export async function verify(options: VerifyOptions = {}): Promise<VerifyReport> {
  const chosen = (options.scenarios ?? scenarios).map((scenario) =>
    typeof scenario === 'string' ? scenarioNamed(scenario) : scenario,
  );
  const definition = options.protocol ?? protocol;
  const search = {
    definition,
    invariants: guaranteesOf(definition, options.invariants),
    maxStates: options.maxStates ?? MAX_STATES,
  };

  const reports: ScenarioReport[] = [];
  for (const scenario of chosen) {
    const report = await explore(scenario, search);
    options.onScenario?.(report);
    reports.push(report);
  }

  return {
    states: reports.reduce((sum, { states }) => sum + states, 0),
    transitions: reports.reduce((sum, { transitions }) => sum + transitions, 0),
    complete: reports.every(({ complete }) => complete),
    violations: reports.flatMap(({ violations }) => violations),
    scenarios: reports.map(({ violations: _violations, ...report }) => report),
  };
}
