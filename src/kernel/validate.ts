import type { AnyStateMachine, AnyStateNode } from 'xstate';
import { UsageError } from '../../machines/shared/errors.ts';

/** XState's actions that only decide. Each other one would act, which a stored chart cannot do. */
const PURE_ACTIONS = ['assign', 'cancel', 'emit', 'enqueueActions', 'raise'].map(
  (name) => `xstate.${name}`,
);

export const HOW_TO_ACT =
  'A chart never acts: change context with `assign`, and send signals or start effects with `outbox` from partitur/machines.';

type Implementations = AnyStateMachine['implementations'];

function nameOf(reference: unknown): string | undefined {
  if (typeof reference === 'string') return reference;
  return typeof reference === 'object' ? (reference as { type: string }).type : undefined;
}

/** Sees a guard or an `outbox` action that declares params, and is named with none. */
function paramFlaws(kind: string, reference: unknown, found: object): string[] {
  const takesParams =
    kind === 'guard'
      ? !('check' in found) && (found as () => void).length > 1
      : 'takesParams' in found && found.takesParams;
  if (typeof reference !== 'string' || !takesParams) return [];

  return [
    `the ${kind} "${reference}" takes params. Name it as \`withEvent('${reference}')\`, or as \`{type, params}\`.`,
  ];
}

function actionFlaws(actions: readonly unknown[], known: Implementations): string[] {
  return actions.flatMap((action) => {
    const name = nameOf(action);
    const found = (name === undefined ? action : known.actions[name]) as { type?: string };

    if (!found)
      return `the action "${name}" is not defined. Define it in \`setup\` or \`provide\`.`;
    if (PURE_ACTIONS.includes(found.type ?? '')) return paramFlaws('action', action, found);

    const kind = found.type ? `\`${found.type.replace('xstate.', '')}\`` : 'a plain function';
    return `${name ? `the action "${name}"` : 'an inline action'} is ${kind}, and would never run. ${HOW_TO_ACT}`;
  });
}

function guardFlaws(guard: unknown, known: Implementations): string[] {
  const name = nameOf(guard);
  if (name !== undefined) {
    return known.guards[name]
      ? paramFlaws('guard', guard, known.guards[name])
      : [`the guard "${name}" is not defined. Define it in \`setup\` or \`provide\`.`];
  }

  const parts = (guard as { guards?: unknown[] } | undefined)?.guards ?? [];
  return parts.flatMap((part) => guardFlaws(part, known));
}

function stateFlaws({ invoke, type, after }: AnyStateNode, known: Implementations): string[] {
  const flaws = after
    .filter(({ delay }) => typeof delay === 'string' && known.delays[delay] === undefined)
    .map(
      ({ delay }) => `the delay "${delay}" is not defined. Define it in \`setup\` or \`provide\`.`,
    );

  if (invoke.length > 0) {
    flaws.push(
      '`invoke` would not outlive a crash. Start an effect on entry, give it a handler with `withEffect`, and take its result as an event.',
    );
  }
  if (type === 'history') flaws.push('history is not stored. Keep what you need of it in context.');
  return flaws;
}

function flawsOf(node: AnyStateNode, known: Implementations): string[] {
  const state = node.path.length > 0 ? `state ${node.path.join('.')}` : 'at the top';
  const at = (place: string, flaws: string[]) => flaws.map((flaw) => `${state}${place}: ${flaw}`);
  const transitions = [...node.transitions.values(), node.always ?? []].flat();

  return [
    ...at('', stateFlaws(node, known)),
    ...at(', on entry', actionFlaws([...node.entry, ...node.initial.actions], known)),
    ...at(', on exit', actionFlaws(node.exit, known)),
    ...transitions.flatMap(({ eventType, guard, actions }) =>
      at(eventType ? `, on ${eventType}` : ', in `always`', [
        ...guardFlaws(guard, known),
        ...actionFlaws(actions, known),
      ]),
    ),
    ...Object.values(node.states).flatMap((child) => flawsOf(child, known)),
  ];
}

function isJson(value: unknown): boolean {
  if (typeof value === 'number') return Number.isFinite(value);
  if (value === null || typeof value !== 'object') {
    return !['function', 'bigint', 'symbol'].includes(typeof value);
  }
  const isPlain = [Array.prototype, Object.prototype, null].includes(Object.getPrototypeOf(value));
  return isPlain && Object.values(value).every(isJson);
}

/** Refuses a step that would work now, and be something else after a resume. */
export function assertStorable(
  before: Record<string, unknown> | undefined,
  after: Record<string, unknown>,
  orders: { type: string }[],
): void {
  for (const [field, value] of Object.entries(after)) {
    if (value === before?.[field] || (value !== undefined && isJson(value))) continue;
    throw new Error(
      `Its context's "${field}" could not be stored. Keep JSON there, with null for nothing.`,
    );
  }

  if (orders.filter(({ type }) => type === 'start').length > 1) {
    throw new Error('It started two effects, and an actor has one at a time.');
  }
}

/** Refuses a machine with anything that the kernel cannot honour, and names each place. */
export function assertRunnable(name: string, machine: AnyStateMachine): void {
  const flaws = flawsOf(machine.root, machine.implementations);
  if (flaws.length === 0) return;

  const lines = flaws.map((flaw) => `The chart "${name}", ${flaw}`);
  throw new UsageError(lines.join('\n'), { code: 'INVALID_PROTOCOL' });
}
