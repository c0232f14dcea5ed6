import {
  type AnyStateMachine,
  type AnyStateNode,
  type AnyTransitionDefinition,
  and,
  not,
  or,
} from 'xstate';
import { ALWAYS, type Outline, type StateOutline, type TransitionOutline } from './outline.ts';

/** Reads the structure out of the very machine that runs. */
export function outlineOf(name: string, machine: AnyStateMachine): Outline {
  const nodes = nodesOf(machine.root);

  return {
    name,
    description: machine.root.description ?? '',
    states: nodes.map(stateOf),
    transitions: nodes.flatMap(transitionsOf),
  };
}

function nodesOf(node: AnyStateNode): AnyStateNode[] {
  return [node, ...Object.values(node.states).flatMap(nodesOf)];
}

function stateOf(node: AnyStateNode): StateOutline {
  return {
    path: node.path.join('.'),
    type: node.type,
    description: node.description ?? '',
    initial: node.type === 'compound' ? node.initial.target[0]?.path.join('.') : undefined,
    tags: node.tags,
    // XState adds functions of its own here, which start and cancel the state's timers.
    entry: [node.config.entry ?? []].flat().map(nameOf),
    exit: [node.config.exit ?? []].flat().map(nameOf),
  };
}

function transitionsOf(node: AnyStateNode): TransitionOutline[] {
  const choices: [string, AnyTransitionDefinition[]][] = [
    [ALWAYS, node.always ?? []],
    ...node.transitions,
  ];

  return choices.flatMap(([event, candidates]) =>
    candidates.map((transition, rank) => ({
      from: node.path.join('.'),
      to: transition.target?.[0]?.path.join('.'),
      event,
      delay: node.after.find(({ eventType }) => eventType === event)?.delay.toString(),
      guard: transition.guard ? guardOf(transition.guard) : rank > 0 ? 'else' : undefined,
      actions: transition.actions.map(nameOf),
      description: transition.description,
    })),
  );
}

function nameOf(reference: unknown): string {
  if (typeof reference === 'string') return reference;
  if (typeof reference !== 'object') {
    throw new Error('An inline guard or action has no name to draw. Name it in setup().');
  }

  const { type, params } = reference as { type: string; params?: unknown };
  return typeof params === 'string' ? `${type}(${params})` : type;
}

interface Combinator {
  check?: unknown;
  guards?: unknown[];
}

// A bundler renames the functions that and(), or() and not() return, but all of one kind share
// their `check`.
const OPERATORS = new Map([
  [(and([]) as Combinator).check, 'and'],
  [(or([]) as Combinator).check, 'or'],
  [(not(() => true) as Combinator).check, 'not'],
]);

function guardOf(guard: unknown, isNested = false): string {
  const { check, guards = [] } = guard as Combinator;
  const operator = OPERATORS.get(check);
  if (!operator) return nameOf(guard);

  const operands = guards.map((operand) => guardOf(operand, true));
  if (operator === 'not') return `not ${operands[0]}`;

  const text = operands.join(` ${operator} `);
  return isNested ? `(${text})` : text;
}
