import type { AnyStateNode, AnyTransitionDefinition } from 'xstate';

/** Stands for a guard or action that is written in place, and so has no name to draw. */
export const UNNAMED = '(inline)';

/** The event of a transition that needs none. */
export const ALWAYS = 'always';

/** One branch of a state's answer to an event. */
export interface Branch {
  /**
   * What a record calls it. It is made of the source, event, guard and target, and not of a
   * position, so a later release that changes a chart never takes one transition for another.
   */
  id: string;
  event: string;
  guard?: string;
  definition: AnyTransitionDefinition;
}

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

/** A state's transitions. Those of one event are in the order in which they are tried. */
export function branchesOf(node: AnyStateNode): Branch[] {
  const choices: [string, AnyTransitionDefinition[]][] = [
    [ALWAYS, node.always ?? []],
    ...node.transitions,
  ];
  const names: string[] = [];

  return choices.flatMap(([event, candidates]) =>
    candidates.map((definition, rank) => {
      const guard = definition.guard ? guardOf(definition.guard) : rank > 0 ? 'else' : undefined;
      const name = [node.path, event, guard, definition.target?.[0]?.path].join(' ');

      // Guards that have no name can make two branches read alike.
      const twins = names.filter((other) => other === name).length;
      names.push(name);
      return { id: digestOf(name + twins), event, guard, definition };
    }),
  );
}

const ids = new WeakMap<AnyTransitionDefinition, string>();

export function idOf(transition: AnyTransitionDefinition): string {
  const known = ids.get(transition);
  if (known) return known;

  for (const { id, definition } of branchesOf(transition.source)) ids.set(definition, id);
  return ids.get(transition) as string;
}

/** FNV-1a, as five characters. The page has no synchronous hash, and this needs no secrecy. */
function digestOf(text: string): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x1000193);
  return (hash >>> 0).toString(36).padStart(5, '0').slice(-5);
}

export function nameOf(reference: unknown): string {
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
