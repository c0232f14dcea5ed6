import { unescape as unescapeUrl } from 'node:querystring';
import * as z from 'zod';
import { UsageError } from '../../machines/shared/errors.ts';

export interface TraceSettings {
  url: URL;
  headers: Headers;
  timeoutMs: number;
  gzip: boolean;
  resource: Record<string, string>;
  sendsContent: boolean;
}

const DEFAULT_TIMEOUT_MS = 10_000;
const WITH_CONTENT = ['true', 'span_only', 'span_and_event'];

const httpUrl = z.url({ protocol: /^https?$/ });
const timeout = z.coerce.number().pipe(z.int32().positive()).catch(DEFAULT_TIMEOUT_MS);

/** Reads `key=value,key=value`, whose values are percent-encoded. */
function pairsOf(list = ''): Record<string, string> {
  const query = list.replace(/[+&]/g, encodeURIComponent).replaceAll(',', '&');
  const pairs = [...new URLSearchParams(query)].map(([key, value]) => [key.trim(), value.trim()]);
  return Object.fromEntries(pairs.filter(([key]) => key));
}

/** The errors of `Headers` quote what they refuse, which is usually a key. */
function headersOf(list: string | undefined): Headers {
  try {
    return new Headers(pairsOf(list));
  } catch {
    throw new UsageError(
      'OTEL_EXPORTER_OTLP_HEADERS, or its _TRACES_ form, is not valid. Write it as name=value,name=value.',
    );
  }
}

/** What OpenTelemetry's standard variables say. Throws if no trace could be sent with them. */
export function traceSettings(env: NodeJS.ProcessEnv): TraceSettings {
  const otlp = (name: string) =>
    (env[`OTEL_EXPORTER_OTLP_TRACES_${name}`] || env[`OTEL_EXPORTER_OTLP_${name}`])?.trim();

  const address = httpUrl.safeParse(otlp('ENDPOINT'));
  if (!address.success || otlp('PROTOCOL')?.toLowerCase() === 'grpc') {
    throw new UsageError(
      "Traces go as OTLP over HTTP. Set OTEL_EXPORTER_OTLP_ENDPOINT to the collector's address for that, such as http://localhost:4318, and OTEL_EXPORTER_OTLP_PROTOCOL to anything but grpc.",
    );
  }

  const url = new URL(address.data);
  if (!env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) {
    url.pathname = url.pathname.replace(/\/*$/, '/v1/traces');
  }

  // `fetch` refuses an address with a password, and prints it.
  const headers = headersOf(otlp('HEADERS'));
  if ((url.username || url.password) && !headers.has('authorization')) {
    const login = unescapeUrl(`${url.username}:${url.password}`);
    headers.set('authorization', `Basic ${Buffer.from(login).toString('base64')}`);
  }
  url.username = url.password = '';

  const gzip = otlp('COMPRESSION')?.toLowerCase() === 'gzip';
  headers.set('content-type', 'application/json');
  if (gzip) headers.set('content-encoding', 'gzip');

  const content = env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? '';
  return {
    url,
    headers,
    timeoutMs: timeout.parse(otlp('TIMEOUT')),
    gzip,
    resource: {
      'service.name': 'partitur',
      ...pairsOf(env.OTEL_RESOURCE_ATTRIBUTES),
      ...(env.OTEL_SERVICE_NAME && { 'service.name': env.OTEL_SERVICE_NAME }),
    },
    sendsContent: WITH_CONTENT.includes(content.toLowerCase()),
  };
}
