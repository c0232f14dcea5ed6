import { fromTransition } from 'xstate';
import { getShortestPaths } from 'xstate/graph';
import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { messageOf, UsageError } from '../../../machines/shared/errors.ts';
import type { Cause } from '../../kernel/record.ts';
import type { Choice } from '../../verify/surroundings/choice.ts';
import { playCauses, stimulusOf } from '../../verify/surroundings/play.ts';
import {
  emptyState,
  type State,
  type Stimulus,
  type Surroundings,
} from '../../verify/surroundings/state.ts';
import { fingerprintOf } from './fingerprint.ts';
import { listSteps, type PathStep } from './path.ts';
import type { ScriptedChoice, ScriptedScenario } from './scenario.ts';
import { followUpOf, type Offer, type Progress, Script } from './script.ts';
import { probedProtocol } from './transitions.ts';

/** A step, with the transitions that it took and, after `not`, those that a guard held back. */
export interface Edge {
  type: 'step';
  step: PathStep;
  tried: string[];
  to: Node;
}

interface Node {
  state: State;
  progress: Progress;
  /** The step by which it was first reached. */
  from?: { node: Node; step: PathStep };
  edges?: Edge[];
}

/** A protocol that reports the transitions that it tries. One serves any number of graphs in turn. */
export interface Probed extends Surroundings {
  tried: Set<string>;
}

export function probe(definition: ProtocolDefinition): Probed {
  const tried = new Set<string>();
  return { definition, protocol: probedProtocol(definition, tried), reusesIds: true, tried };
}

function stepsTo({ from }: Node): PathStep[] {
  return from ? [...stepsTo(from.node), from.step] : [];
}

/** The states of one scenario, and the steps between them. It grows as it is traversed. */
export class Graph {
  /** The scripted choices that some path makes. */
  readonly played = new Set<ScriptedChoice | undefined>();
  isComplete = true;

  readonly #probed: Probed;
  readonly #script: Script;
  readonly #maxStates: number;
  readonly #nodes = new Map<string, Node>();
  /** In this round only, so that where the limit falls does not depend on what was parsed before. */
  readonly #visited = new Set<Node>();
  readonly #parsing: Promise<unknown>[] = [];

  constructor(probed: Probed, scenario: ScriptedScenario, maxStates: number) {
    this.#probed = probed;
    this.#script = new Script(scenario, probed.definition);
    this.#maxStates = maxStates;
  }

  get size(): number {
    return this.#visited.size;
  }

  /** The shortest path to every state, by every different last step. */
  async shortestPaths(): Promise<Edge[][]> {
    const { start } = this.#script;
    const first = this.#edgesFor({ state: emptyState(), progress: start.progress }, [start])?.[0];
    if (!first) return [];

    // xstate/graph steps one actor, so the whole composition is wrapped up as one. It finds a path
    // to each state, not through each edge, so the last step is made part of the state.
    const logic = fromTransition((_: Edge, next: Edge) => next, first);
    const numberOf = numbering<Node | Edge>();

    // It cannot wait for a tool call to be parsed either, so it goes round again once that is done.
    for (;;) {
      this.#visited.clear();
      this.isComplete = true;

      const paths = getShortestPaths(logic, {
        events: ({ context }) => this.#edgesFrom(context.to),
        serializeEvent: (edge) => `step ${numberOf(edge)}`,
        serializeState: ({ context }) => `state ${numberOf(context.to)} ${context.tried}`,
      });

      if (this.#parsing.length === 0) {
        return paths.map(({ steps }) => [first, ...steps.slice(1).map(({ event }) => event)]);
      }
      await Promise.all(this.#parsing.splice(0));
    }
  }

  #edgesFrom(node: Node): Edge[] {
    if (this.#visited.size < this.#maxStates) this.#visited.add(node);
    if (!this.#visited.has(node)) {
      this.isComplete = false;
      return [];
    }

    node.edges ??= this.#edgesFor(node, this.#script.offers(node.state, node.progress));
    return node.edges ?? [];
  }

  /** Undefined until all that the offers need is parsed. */
  #edgesFor(node: Node, offers: Offer[]): Edge[] | undefined {
    const prepared = offers.map((offer) => {
      const stimulus = stimulusOf(this.#probed, node.state, offer.choice);
      return { offer, stimulus, causes: stimulus.causes() };
    });

    const parsing = prepared.flatMap(({ causes }) => (causes instanceof Promise ? causes : []));
    this.#parsing.push(...parsing);
    if (parsing.length > 0) return undefined;

    return prepared.map(({ offer, stimulus, causes }) => {
      try {
        return this.#take(node, offer, stimulus, causes as Cause[]);
      } catch (cause) {
        const steps = listSteps([...stepsTo(node), stimulus]);
        const message = `The charts threw: ${messageOf(cause)}\nThe steps were:\n${steps}`;
        throw new UsageError(message, { code: 'INVALID_PROTOCOL', cause });
      }
    });
  }

  #take(
    node: Node,
    { choice, progress, source }: Offer,
    stimulus: Stimulus,
    causes: Cause[],
  ): Edge {
    const probed = this.#probed;
    probed.tried.clear();
    this.played.add(source);

    let state = playCauses(probed, node.state, stimulus, causes).after;
    const followUps: Choice[] = [];
    const due = () => followUpOf(node.state, choice, state);

    for (let followUp = due(); followUp; followUp = due()) {
      const next = stimulusOf(probed, state, followUp);
      state = playCauses(probed, state, next, next.causes() as Cause[]).after;
      followUps.push(followUp);
    }

    const fingerprint = fingerprintOf(state.world);
    const step = { label: stimulus.label, choice, followUps, fingerprint };
    const key = JSON.stringify([fingerprint, state.aborted, progress]);
    const to = this.#nodes.get(key) ?? { state, progress, from: { node, step } };

    this.#nodes.set(key, to);
    return { type: 'step', step, tried: [...probed.tried], to };
  }
}

function numbering<Item>(): (item: Item) => number {
  const numbers = new Map<Item, number>();

  return (item) => {
    const number = numbers.get(item) ?? numbers.size;
    numbers.set(item, number);
    return number;
  };
}
