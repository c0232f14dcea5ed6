import { chartOf } from '../../machines/shared/addresses.ts';
import type { ChartDefinition, ProtocolDefinition } from '../../machines/shared/definition.ts';
import { type ActorSnapshot, pathOf } from '../../machines/shared/view.ts';
import { keysOf } from './chart.ts';
import type { World } from './world.ts';

function resolved({ machine }: ChartDefinition, { value, context }: ActorSnapshot) {
  try {
    return machine.resolveState({ value, context });
  } catch {
    return undefined;
  }
}

/** The fields that a new actor's context would have. A stored context holds its input. */
function fieldsOf({ machine }: ChartDefinition, stored: unknown): string[] {
  const { context = {} } = machine.config;
  try {
    return Object.entries(typeof context === 'function' ? context({ input: stored }) : context)
      .filter(([, value]) => value !== undefined)
      .map(([field]) => field);
  } catch {
    // This chart makes its context from an input that it does not keep.
    return [];
  }
}

function misfitOf(name: string, chart: ChartDefinition | undefined, stored: ActorSnapshot) {
  if (!chart) return `there is no chart "${name}"`;

  const live = resolved(chart, stored);
  if (!live) return 'its chart has no such state';
  if (pathOf(live.value) !== pathOf(stored.value)) return 'that state now has states inside it';

  const missing = fieldsOf(chart, stored.context).filter(
    (field) => !(field in Object(stored.context)),
  );
  if (missing.length > 0) return `its context lacks ${missing.join(' and ')}`;

  const sorted = (keys: string[]) => keys.toSorted().join();
  const isListedAlike = sorted(keysOf(name, chart, live)) === sorted(stored.keys);
  return isListedAlike ? undefined : 'that state now has other tags or keys';
}

/** Why stored actors could not go on under these charts. One actor stands for all in its state. */
export function misfitsOf({ charts }: ProtocolDefinition, world: World): string[] {
  const seen = new Set<string>();

  return world.actors.flatMap(([address, stored]) => {
    const [name, path] = [chartOf(address), pathOf(stored.value)];
    if (seen.has(`${name} ${path}`)) return [];

    seen.add(`${name} ${path}`);
    const misfit = misfitOf(name, charts[name], stored);
    return misfit ? `${address} is in ${path}, and ${misfit}.` : [];
  });
}
