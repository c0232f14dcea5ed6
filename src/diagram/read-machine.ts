import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from 'xstate';
import { ALWAYS, type Outline, type StateOutline, type TransitionOutline } from './outline.ts';

/** Stands for a guard or action that is written in place, and so has no name to draw. */
export const UNNAMED = '(inline)';

interface Reference {
  type: string;
  params?: unknown;
  /** The constant among params that are computed. See `withEvent`. */
  choice?: unknown;
}

interface Combinator {
  check?(snapshot: object, args: object, operands: { guards: unknown[] }): boolean;
  guards?: unknown[];
}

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
  if (typeof reference !== 'object') return UNNAMED;

  const { type, params, choice = params } = reference as Reference;
  return typeof choice === 'string' ? `${type}(${choice})` : type;
}

/**
 * Tells and(), or() and not() apart by their verdicts. A bundler renames their functions, and a
 * user's machine may come from another copy of XState, so neither name nor identity would do.
 */
function operatorOf({ check, guards }: Combinator): 'and' | 'or' | 'not' | undefined {
  if (!check || !guards) return undefined;

  const verdictOn = (...operands: boolean[]) =>
    check({}, {}, { guards: operands.map((operand) => () => operand) });

  if (verdictOn(false)) return 'not';
  return verdictOn(true, false) ? 'or' : 'and';
}

function guardOf(guard: unknown, isNested = false): string {
  const combinator = guard as Combinator;
  const operator = operatorOf(combinator);
  if (!operator) return nameOf(guard);

  const operands = (combinator.guards ?? []).map((operand) => guardOf(operand, true));
  if (operator === 'not') return `not ${operands[0]}`;

  const text = operands.join(` ${operator} `);
  return isNested ? `(${text})` : text;
}
