import { setTimeout as sleep } from 'node:timers/promises';
import { BlockedError, UsageError } from '../../machines/shared/errors.ts';
import type { Location } from '../run/location/location.ts';
import { backoffOf, sendBatch, whyNotSent } from './collector.ts';
import { batchesOf, traceIdOf } from './otlp.ts';
import { type TraceSettings, traceSettings } from './settings.ts';
import { Spans } from './spans.ts';
import { wantsTraces } from './wanted.ts';

/** A large run comes faster than a collector may want it. */
const TRIES_WHILE_BUSY = 5;

async function deliver(batch: string[], settings: TraceSettings): Promise<void> {
  for (let tries = 1; ; tries++) {
    const failure = await sendBatch(batch, settings);
    if (!failure) return;

    if (!failure.isBusy || tries === TRIES_WHILE_BUSY) {
      throw new BlockedError(
        `${whyNotSent(failure)} Check that OTEL_EXPORTER_OTLP_ENDPOINT takes OTLP's JSON over HTTP, and that OTEL_EXPORTER_OTLP_HEADERS has any key that it needs.`,
      );
    }
    await sleep(backoffOf(failure, tries));
  }
}

/** Sends every span that has ended so far. */
export async function exportTrace({ id, store }: Location, env: NodeJS.ProcessEnv) {
  const settings = traceSettings(env);
  if (!wantsTraces(env)) {
    throw new UsageError(
      'Nothing was sent: OTEL_SDK_DISABLED, OTEL_TRACES_EXPORTER or OTEL_TRACES_SAMPLER turns traces off. Unset it.',
    );
  }

  const fold = new Spans(id, settings.sendsContent);
  let count = 0;

  for await (const records of store.read()) {
    const spans = records.flatMap((record) => fold.apply(record));
    count += spans.length;
    for (const batch of batchesOf(spans, id)) await deliver(batch, settings);
  }
  return { traceId: traceIdOf(id), spans: count };
}
