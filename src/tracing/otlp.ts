import { hash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { proxiedFetch } from '../http/proxied-fetch.ts';
import type { TraceSettings } from './settings.ts';
import type { Attributes, Span } from './span.ts';

const KIND = { internal: 1, client: 3 };
const STATUS_ERROR = 2;

/** The same for every process that reads the run, so that one trace spans them all. */
export function traceIdOf(run: string): string {
  return hash('sha256', `partitur ${run}`).slice(0, 32);
}

function anyValueOf(value: string | number | boolean) {
  if (typeof value === 'string') return { stringValue: value.toWellFormed() };
  if (typeof value === 'boolean') return { boolValue: value };
  return Number.isInteger(value) ? { intValue: String(value) } : { doubleValue: value };
}

function listOf(attributes: Attributes) {
  return Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined || value === null ? [] : { key, value: anyValueOf(value) },
  );
}

function nanosOf(milliseconds: number): string {
  return `${Math.round(milliseconds)}000000`;
}

function encode(span: Span, run: string) {
  const idOf = (key: string) => hash('sha256', `${run} ${key}`).slice(0, 16);

  return {
    traceId: traceIdOf(run),
    spanId: idOf(span.key),
    parentSpanId: span.parent && idOf(span.parent),
    name: span.name.toWellFormed(),
    kind: span.isClient ? KIND.client : KIND.internal,
    startTimeUnixNano: nanosOf(span.start),
    endTimeUnixNano: nanosOf(span.end),
    attributes: listOf(span.attributes),
    events: span.events?.map(({ name, time, attributes }) => ({
      name,
      timeUnixNano: nanosOf(time),
      attributes: listOf(attributes),
    })),
    status: span.attributes['error.type'] ? { code: STATUS_ERROR } : {},
  };
}

/** Sends one request of OTLP's JSON encoding. Rejects unless the collector takes it. */
export async function sendSpans(
  spans: Span[],
  run: string,
  { url, headers, gzip, timeoutMs, resource }: TraceSettings,
  signal?: AbortSignal,
): Promise<void> {
  const scopeSpans = [
    { scope: { name: 'partitur' }, spans: spans.map((span) => encode(span, run)) },
  ];
  const json = JSON.stringify({
    resourceSpans: [{ resource: { attributes: listOf(resource) }, scopeSpans }],
  });

  const response = await proxiedFetch(url, {
    method: 'POST',
    headers: {
      ...headers,
      'content-type': 'application/json',
      ...(gzip && { 'content-encoding': 'gzip' }),
    },
    body: gzip ? gzipSync(json) : json,
    redirect: 'error',
    signal: AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(signal ? [signal] : [])]),
  });

  await response.body?.cancel();
  if (!response.ok) throw new Error(`it answered with status ${response.status}`);
}
