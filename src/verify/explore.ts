import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import { abstractChart, keyOf, reuseLetterIds } from './abstraction.ts';
import { compileForChecking } from './charts.ts';
import { counterexampleOf } from './counterexample.ts';
import { type Breach, breachOfState, type Invariant } from './invariants/invariant.ts';
import { disturbances, ordinaryChoices, startOf } from './offers.ts';
import type { ScenarioReport } from './report.ts';
import { boundsOf, type Scenario } from './scenario.ts';
import type { Choice } from './surroundings/choice.ts';
import { emptyState, type State, type Surroundings } from './surroundings/state.ts';
import { attempt, CAN_END, hasEnded } from './walk.ts';

export interface Search {
  definition: ProtocolDefinition;
  invariants: Invariant[];
  maxStates: number;
}

/** A distinct state, and the best way there. */
interface Node {
  parent: Node | null;
  choice: Choice;
  /** The nodes with an ordinary choice to this one. */
  sources: Node[];
  canEnd: boolean;
}

/** The states that need the same number of disturbances, by their distance from the start. */
type Layer = ({ node: Node; state: State }[] | undefined)[];

interface Finding extends Breach {
  choices: Choice[];
}

function pathTo(node: Node | null): Choice[] {
  const choices: Choice[] = [];
  for (let at = node; at; at = at.parent) choices.unshift(at.choice);
  return choices;
}

/**
 * Breadth first, one disturbance at a time. A state is met first with the fewest disturbances that
 * reach it, so it is expanded once, and their count is no part of its identity.
 */
class Exploration {
  readonly nodes = new Map<string, Node>();
  transitions = 0;
  finding: Finding | undefined;

  readonly #surroundings: Surroundings;
  readonly #scenario: Scenario;
  readonly #search: Search;

  constructor(scenario: Scenario, search: Search) {
    const { definition } = search;
    const protocol = compileForChecking(definition, abstractChart);

    this.#surroundings = { definition, protocol, reusesIds: true };
    this.#scenario = scenario;
    this.#search = search;
  }

  get isCutShort(): boolean {
    return this.finding !== undefined || this.nodes.size > this.#search.maxStates;
  }

  async run(): Promise<void> {
    const scenario = this.#scenario;
    let layer: Layer = [[]];
    let calmer: Layer = [];
    await this.#follow(null, emptyState(), startOf(scenario), layer[0] ?? []);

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
        for (const { choice } of disturbances(this.#scenario, state, this.#search.definition)) {
          await this.#follow(node, state, choice, next);
          if (this.isCutShort) return;
        }
      }
      for (const { node, state } of layer[depth] ?? []) {
        for (const choice of ordinaryChoices(this.#scenario, state)) {
          (await this.#follow(node, state, choice, next))?.sources.push(node);
          if (this.isCutShort) return;
        }
      }

      if (next.length > 0) layer[depth + 1] = next;
      if (isLast) layer[depth] = undefined;
    }
  }

  async #follow(
    parent: Node | null,
    from: State,
    choice: Choice,
    next: NonNullable<Layer[number]>,
  ) {
    const { invariants } = this.#search;
    this.transitions += 1;

    const { transition, breach } = await attempt(this.#surroundings, invariants, from, choice);
    if (breach) return this.#report(breach, [...pathTo(parent), choice]);

    const state = transition.after;
    const key = keyOf(state);
    const known = this.nodes.get(key);
    if (known) return known;

    const node = { parent, choice, sources: [], canEnd: hasEnded(state) };
    this.nodes.set(key, node);
    reuseLetterIds(state.world);
    next.push({ node, state });

    const broken = breachOfState(invariants, state);
    return broken ? this.#report(broken, pathTo(node)) : node;
  }

  /** Goes back from the ends along ordinary choices. Whatever that misses can never end. */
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

  #report(breach: Breach, choices: Choice[]): undefined {
    this.finding = { ...breach, choices };
  }
}

/** Visits every state of one scenario, and stops at the first violation. */
export async function explore(scenario: Scenario, search: Search): Promise<ScenarioReport> {
  const exploration = new Exploration(scenario, search);
  await exploration.run();

  const violations = [];
  if (exploration.finding) {
    const counterexample = await counterexampleOf(search.definition, exploration.finding);
    violations.push({ scenario: scenario.name, ...counterexample });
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
