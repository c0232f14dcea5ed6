import type { AnyStateMachine, AnyStateNode } from 'xstate';
import { branchesOf, nameOf } from '../kernel/transitions.ts';
import type { Outline, StateOutline, TransitionOutline } from './outline.ts';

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
  return branchesOf(node).map(({ id, event, guard, definition }) => ({
    id,
    from: node.path.join('.'),
    to: definition.target?.[0]?.path.join('.'),
    event,
    delay: node.after.find(({ eventType }) => eventType === event)?.delay.toString(),
    guard,
    actions: definition.actions.map(nameOf),
    description: definition.description,
  }));
}
