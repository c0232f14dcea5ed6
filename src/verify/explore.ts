import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import { abstractChart, keyOf, reuseLetterIds } from './abstraction.ts';
import { compileForChecking } from './charts.ts';
import { opening } from './environment/host.ts';
import { disturbances, ordinaryMoves } from './environment/moves.ts';
import { type Breach, breachOfState, type Invariant } from './invariants/invariant.ts';
import type { ScenarioReport } from './report.ts';
import { boundsOf, type Scenario } from './scenario.ts';
import { emptyState, type Move, type Stage, type State } from './state.ts';
import { attempt, CAN_END, hasEnded, replay } from './walk.ts';

export interface Search {
  definition: ProtocolDefinition;
  invariants: Invariant[];
  maxStates: number;
}

/** A distinct state, and the best way there. */
interface Node {
  parent: Node | null;
  label: string;
  /** The nodes with an ordinary move to this one. */
  sources: Node[];
  canEnd: boolean;
}

/** The states that need the same number of disturbances, by their distance from the start. */
type Layer = ({ node: Node; state: State }[] | undefined)[];

interface Finding extends Breach {
  labels: string[];
}

function pathTo(node: Node | null): string[] {
  const labels: string[] = [];
  for (let at = node; at; at = at.parent) labels.unshift(at.label);
  return labels;
}

/**
 * Breadth first, one disturbance at a time. A state is met first with the fewest disturbances that
 * reach it, so it is expanded once, and their count is no part of its identity.
 */
class Exploration {
  readonly nodes = new Map<string, Node>();
  transitions = 0;
  finding: Finding | undefined;

  readonly #stage: Stage;
  readonly #search: Search;

  constructor(stage: Stage, search: Search) {
    this.#stage = stage;
    this.#search = search;
  }

  get isCutShort(): boolean {
    return this.finding !== undefined || this.nodes.size > this.#search.maxStates;
  }

  async run(): Promise<void> {
    const { scenario } = this.#stage;
    let layer: Layer = [[]];
    let calmer: Layer = [];
    await this.#follow(null, emptyState(scenario), opening(scenario), layer[0] ?? []);

    for (let count = 0; count <= scenario.disturbances && !this.isCutShort; count++) {
      await this.#fill(layer, calmer, count === scenario.disturbances);
      if (!this.isCutShort) this.#findDeadEnd();
      [calmer, layer] = [layer, []];
    }
  }

  async #fill(layer: Layer, calmer: Layer, isLast: boolean): Promise<void> {
    for (let depth = 0; depth < Math.max(layer.length, calmer.length); depth++) {
      const next: Layer[number] = [];

      for (const { node, state } of calmer[depth] ?? []) {
        for (const move of disturbances(this.#stage, state)) {
          await this.#follow(node, state, move, next);
          if (this.isCutShort) return;
        }
      }
      for (const { node, state } of layer[depth] ?? []) {
        for (const move of ordinaryMoves(this.#stage, state)) {
          (await this.#follow(node, state, move, next))?.sources.push(node);
          if (this.isCutShort) return;
        }
      }

      if (next.length > 0) layer[depth + 1] = next;
      if (isLast) layer[depth] = undefined;
    }
  }

  async #follow(parent: Node | null, from: State, move: Move, next: NonNullable<Layer[number]>) {
    const { invariants } = this.#search;
    const { label } = move;
    this.transitions += 1;

    const { transition, breach } = await attempt(this.#stage, invariants, from, move);
    if (breach) return this.#report(breach, [...pathTo(parent), label]);

    const state = transition.after;
    const key = keyOf(state);
    const known = this.nodes.get(key);
    if (known) return known;

    const node = { parent, label, sources: [], canEnd: hasEnded(state) };
    this.nodes.set(key, node);
    reuseLetterIds(state.world);
    next.push({ node, state });

    const broken = breachOfState(invariants, state);
    return broken ? this.#report(broken, pathTo(node)) : node;
  }

  /** Goes back from the ends along ordinary moves. Whatever that misses can never end. */
  #findDeadEnd(): void {
    const ending = [...this.nodes.values()].filter(({ canEnd }) => canEnd);

    // The loop also visits what it appends.
    for (const { sources } of ending) {
      for (const source of sources.splice(0)) {
        if (!source.canEnd) ending.push(source);
        source.canEnd = true;
      }
    }

    const stuck = [...this.nodes.values()].find(({ canEnd }) => !canEnd);
    const message = 'From here the run can neither finish nor reach a cap, unless it is disturbed.';
    if (stuck) this.#report({ invariant: CAN_END, message }, pathTo(stuck));
  }

  #report(breach: Breach, labels: string[]): undefined {
    this.finding = { ...breach, labels };
  }
}

/** Visits every state of one scenario, and stops at the first violation. */
export async function explore(scenario: Scenario, search: Search): Promise<ScenarioReport> {
  const { definition } = search;
  const protocol = compileForChecking(definition, abstractChart);

  const exploration = new Exploration({ protocol, scenario, canonical: true }, search);
  await exploration.run();

  const violations = [];
  if (exploration.finding) {
    const { labels, invariant, message } = exploration.finding;
    const trace = await replay(definition, scenario, labels);
    violations.push({ scenario: scenario.name, invariant, message, trace });
  }

  return {
    name: scenario.name,
    bounds: boundsOf(scenario),
    states: exploration.nodes.size,
    transitions: exploration.transitions,
    complete: !exploration.isCutShort,
    violations,
  };
}
