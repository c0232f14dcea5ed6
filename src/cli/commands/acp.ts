import type { Command } from 'commander';
import { type RunFlags, withStartFlags } from '../flags.ts';

export function addAcpCommand(program: Command): void {
  withStartFlags(program.command('acp'))
    .description('Serve the Agent Client Protocol on standard input and output, for an editor.')
    .action(async ({ trust, includeUnsaved, ...config }: RunFlags) => {
      await (await import('../acp/server.ts')).serve({ trust, includeUnsaved, config });
    });
}
