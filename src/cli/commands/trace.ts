import type { Command } from 'commander';
import { exportTrace } from '../../index.ts';
import { WHICH_RUN } from '../flags.ts';
import { print } from '../output/text.ts';

export function addTraceCommand(program: Command): void {
  program
    .command('trace')
    .description("Send a run's spans to the collector at OTEL_EXPORTER_OTLP_ENDPOINT.")
    .argument('[run]', WHICH_RUN)
    .action(async (run: string | undefined) => {
      const { traceId, spans } = await exportTrace({ run });
      print(`Sent ${spans} spans of the trace ${traceId}.`);
    });
}
