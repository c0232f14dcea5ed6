/** Whether the standard variables ask for traces. Every launch asks, so this imports nothing. */
export function wantsTraces(env: NodeJS.ProcessEnv): boolean {
  const exporters = (env.OTEL_TRACES_EXPORTER || 'otlp').toLowerCase().split(/\s*,\s*/);
  const endpoint = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;

  return (
    Boolean(endpoint) &&
    exporters.includes('otlp') &&
    env.OTEL_SDK_DISABLED?.toLowerCase() !== 'true' &&
    !env.OTEL_TRACES_SAMPLER?.toLowerCase().endsWith('always_off')
  );
}
