import * as z from 'zod';
import { UsageError } from '../../machines/shared/errors.ts';

export interface TraceSettings {
  url: string;
  headers: Record<string, string>;
  timeoutMs: number;
  gzip: boolean;
  resource: Record<string, string>;
  sendsContent: boolean;
}

const DEFAULT_TIMEOUT_MS = 10_000;
const WITH_CONTENT = ['true', 'span_only', 'span_and_event'];

const httpUrl = z.url({ protocol: /^https?$/ });

/** Reads `key=value,key=value`, whose values are percent-encoded. */
function pairsOf(list = ''): Record<string, string> {
  const query = list.replace(/[+&]/g, encodeURIComponent).replaceAll(',', '&');
  const pairs = [...new URLSearchParams(query)].map(([key, value]) => [key.trim(), value.trim()]);
  return Object.fromEntries(pairs.filter(([key]) => key));
}

/** What OpenTelemetry's standard variables say. Throws if no trace could be sent with them. */
export function traceSettings(env: NodeJS.ProcessEnv): TraceSettings {
  const otlp = (name: string) =>
    env[`OTEL_EXPORTER_OTLP_TRACES_${name}`] || env[`OTEL_EXPORTER_OTLP_${name}`] || undefined;

  const base = env.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/*$/, '/v1/traces');
  const url = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || base;

  if (!url || !httpUrl.safeParse(url).success || otlp('PROTOCOL') === 'grpc') {
    throw new UsageError(
      "Traces go as OTLP over HTTP. Set OTEL_EXPORTER_OTLP_ENDPOINT to the collector's address for that, such as http://localhost:4318, and OTEL_EXPORTER_OTLP_PROTOCOL to anything but grpc.",
    );
  }

  const content = env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? '';
  return {
    url,
    headers: pairsOf(otlp('HEADERS')),
    timeoutMs: z.coerce.number().int().positive().catch(DEFAULT_TIMEOUT_MS).parse(otlp('TIMEOUT')),
    gzip: otlp('COMPRESSION') === 'gzip',
    resource: {
      'service.name': 'partitur',
      ...pairsOf(env.OTEL_RESOURCE_ATTRIBUTES),
      ...(env.OTEL_SERVICE_NAME && { 'service.name': env.OTEL_SERVICE_NAME }),
    },
    sendsContent: WITH_CONTENT.includes(content.toLowerCase()),
  };
}
