import { BlockedError, messageOf } from '../../machines/shared/errors.ts';
import type { Location } from '../run/location.ts';
import { sendSpans, traceIdOf } from './otlp.ts';
import { type TraceSettings, traceSettings } from './settings.ts';
import { Spans } from './spans.ts';

/** Collectors limit the size of a request, and a span with content can have tens of kilobytes. */
export function batchSizeOf({ sendsContent }: TraceSettings): number {
  return sendsContent ? 32 : 512;
}

/** It names the cause alone, since an address can hold a password. */
export function whyNotSent(error: unknown): string {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return `The collector did not take the trace (${messageOf(cause)}).`;
}

/** Sends every span that has ended so far. */
export async function exportTrace({ id, store }: Location, env: NodeJS.ProcessEnv) {
  const settings = traceSettings(env);
  const size = batchSizeOf(settings);
  const fold = new Spans(id, settings.sendsContent);
  let count = 0;

  for await (const records of store.read()) {
    const spans = records.flatMap((record) => fold.apply(record));
    count += spans.length;

    while (spans.length > 0) {
      await sendSpans(spans.splice(0, size), id, settings).catch((error) => {
        throw new BlockedError(`${whyNotSent(error)} Check OTEL_EXPORTER_OTLP_ENDPOINT.`);
      });
    }
  }
  return { traceId: traceIdOf(id), spans: count };
}
