import type { Command } from 'commander';
import { exportTrace } from '../../index.ts';
import { print } from '../output/text.ts';

export function addTraceCommand(program: Command): void {
  program
    .command('trace')
    .description("send a run's spans to the collector at OTEL_EXPORTER_OTLP_ENDPOINT")
    .argument('[run]', 'by default, the latest')
    .action(async (run: string | undefined) => {
      const { traceId, spans } = await exportTrace({ run });
      print(`Sent ${spans} spans of the trace ${traceId}.`);
    });
}
