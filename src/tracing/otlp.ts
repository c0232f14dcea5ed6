import { hash } from 'node:crypto';
import type { Attributes, Span } from './span.ts';

/** OTLP's JSON encoding. */

/** Common proxies in front of a collector refuse a request of more than 1 MiB. */
const BATCH_BYTES = 900_000;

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

/** The spans in order, encoded, and as many to a request as fit. */
export function* batchesOf(spans: Span[], run: string): Generator<string[]> {
  let batch: string[] = [];
  let bytes = 0;

  for (const span of spans) {
    const json = JSON.stringify(encode(span, run));
    const size = Buffer.byteLength(json);

    if (batch.length > 0 && bytes + size > BATCH_BYTES) {
      yield batch;
      batch = [];
      bytes = 0;
    }
    batch.push(json);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}

export function requestOf(batch: string[], resource: Attributes): string {
  const about = JSON.stringify({ attributes: listOf(resource) });
  const scoped = `{"scope":{"name":"partitur"},"spans":[${batch.join()}]}`;
  return `{"resourceSpans":[{"resource":${about},"scopeSpans":[${scoped}]}]}`;
}
