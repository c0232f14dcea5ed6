import { protocol as builtIn } from '../../../machines/protocol.ts';
import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { type Edge, Graph, probe } from './graph.ts';
import type { Path } from './path.ts';
import { type ScriptedChoice, type ScriptedScenario, scriptOf } from './scenario.ts';
import { scriptedScenarios } from './scenarios/index.ts';
import { isTaken } from './transitions.ts';

/** A changed chart can have endless states. This is several times the largest built-in scenario. */
const MAX_STATES = 5_000;

export interface ScriptReport {
  name: string;
  states: number;
  /** Whether every state of the scenario was visited. */
  complete: boolean;
  /** The scripted choices that were never possible. The paths end before them. */
  unplayed: ScriptedChoice[];
}

export interface GenerateOptions {
  /** By default, the charts that Partitur runs. */
  protocol?: ProtocolDefinition;
  /** By name. By default, `scriptedScenarios`. */
  scenarios?: Record<string, ScriptedScenario>;
  /** The search of a scenario stops at this many states. */
  maxStates?: number;
  onScenario?(report: ScriptReport): void;
}

/** Each transition that is tried, and each choice together with all that it sets off. */
function goalsOf({ step, tried }: Edge): string[] {
  const { choice, label } = step;
  const place = choice.type === 'end' ? choice.calls?.[0]?.id : '';
  return [...tried, `${label} ${place} ${tried}`];
}

/** A few paths that between them cover all that these do, chosen greedily. */
function covering(paths: Edge[][]): Edge[][] {
  const goals = new Map([...new Set(paths.flat())].map((edge) => [edge, goalsOf(edge)]));
  const chosen: Edge[][] = [];

  let rest = paths.map((edges) => ({
    edges,
    gain: [...new Set(edges.flatMap((edge) => goals.get(edge) ?? []))],
  }));

  while (rest.length > 0) {
    // Paths come shortest first. Of equals the longest wins, as it shows more of the consequences.
    const best = rest.reduce((one, other) => (other.gain.length >= one.gain.length ? other : one));
    const covered = new Set(best.gain);
    chosen.push(best.edges);

    rest = rest
      .map(({ edges, gain }) => ({ edges, gain: gain.filter((goal) => !covered.has(goal)) }))
      .filter(({ gain }) => gain.length > 0);
  }
  return chosen;
}

/**
 * Explores every interleaving of each scenario under a protocol, and returns a few paths that take
 * all the transitions that were seen. The effects, tasks and timers that the protocol adds go on
 * without a script. Where a script can no longer be played, its paths end early.
 *
 * @example
 * const paths = await generatePaths({ protocol, scenarios: { ...scriptedScenarios, mine } });
 * expect(untakenTransitions(protocol, paths)).toEqual([]);
 */
export async function generatePaths(options: GenerateOptions = {}): Promise<Path[]> {
  const { protocol = builtIn, scenarios = scriptedScenarios, maxStates = MAX_STATES } = options;
  const probed = probe(protocol);
  const paths: Path[] = [];

  for (const [name, scenario] of Object.entries(scenarios)) {
    const graph = new Graph(probed, scenario, maxStates);

    for (const [position, edges] of covering(await graph.shortestPaths()).entries()) {
      paths.push({
        name: `${name} #${position + 1}`,
        scenario: name,
        steps: edges.map(({ step }) => step),
        taken: [...new Set(edges.flatMap(({ tried }) => tried))].filter(isTaken),
      });
    }

    const unplayed = [...new Set(scriptOf(scenario))].filter((one) => !graph.played.has(one));
    options.onScenario?.({ name, states: graph.size, complete: graph.isComplete, unplayed });
  }
  return paths;
}
