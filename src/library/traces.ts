import { locate } from '../run/location/location.ts';
import type { LocateOptions } from '../run/options.ts';
import { PARTS } from './parts.ts';

/**
 * Sends a stored run's spans to the collector that OpenTelemetry's variables name.
 *
 * @example
 * const { traceId, spans } = await exportTrace({ run: 'myhjv342' });
 */
export async function exportTrace(
  options: LocateOptions = {},
): Promise<{ traceId: string; spans: number }> {
  const tracing = await import('../tracing/export.ts');
  return tracing.exportTrace(await locate(options, PARTS), options.env ?? process.env);
}
