import * as z from 'zod';
import { protocol as builtIn } from '../../../machines/protocol.ts';
import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { UsageError } from '../../../machines/shared/errors.ts';
import { assertRunnable } from '../../kernel/validate.ts';
import { checked } from '../../project/reading.ts';
import { BUILT_IN_HANDLERS } from '../effects/perform.ts';

const callable = z.custom((value) => typeof value === 'function', 'expected a function');
const machine = z.custom(
  (value) => value instanceof Object && 'transition' in value && 'root' in value,
  'expected an XState machine',
);

/** A chart's name starts its actors' addresses, and is an index key. */
const chartName = z.string().regex(/^[A-Za-z][\w-]*$/);
const effectKind = z.string().refine((kind) => !Object.hasOwn(BUILT_IN_HANDLERS, kind));

const chart = z
  .object({ machine, singleton: z.boolean().optional(), transient: z.boolean().optional() })
  .refine(
    ({ singleton, transient }) => !(singleton && transient),
    'a singleton lasts as long as its run, so it cannot be transient',
  );

const protocolSchema = z.object({
  charts: z.record(chartName, chart, {
    error: ({ code }) =>
      code === 'invalid_key' ? 'name a chart with letters, digits, "-" and "_"' : undefined,
  }),
  effects: z
    .record(
      effectKind,
      z.object({ run: callable, samples: z.array(z.object({ type: z.string() })).min(1) }),
      { error: ({ code }) => (code === 'invalid_key' ? 'that kind is built in' : undefined) },
    )
    .optional(),
  watchers: z
    .array(z.string())
    .refine(
      (watchers) => builtIn.watchers.every((watcher) => watchers.includes(watcher)),
      `keep the built-in ones (${builtIn.watchers.join(', ')}), or their charts would wait for ever`,
    ),
  unhandled: callable,
});

/** Refuses what is no protocol, and a protocol that the kernel could not honour. */
export function checkedProtocol(source: string, value: unknown): ProtocolDefinition {
  const charts = (value as Partial<ProtocolDefinition> | undefined)?.charts ?? {};
  if (!Object.keys(builtIn.charts).every((name) => name in charts)) {
    throw new UsageError(
      `${source} is not a protocol with all the built-in charts. Make one with \`withChart\` from partitur/machines.`,
      { code: 'INVALID_PROTOCOL' },
    );
  }

  checked(source, protocolSchema, value, 'INVALID_PROTOCOL');
  for (const [name, chart] of Object.entries(charts)) assertRunnable(name, chart.machine);
  return value as ProtocolDefinition;
}
