import type { Command } from 'commander';
import { startWorker } from '../../index.ts';
import { plain, print } from '../output/text.ts';

export function addWorkerCommand(program: Command): void {
  program
    .command('worker')
    .description(
      "join the pool in PARTITUR_POOL, and run its teams' tools and checks in this clone",
    )
    .action(async () => {
      const stop = new AbortController();
      for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());

      const { name, pool, directory, ended } = await startWorker({ signal: stop.signal });
      print(
        plain(`Worker ${name} has joined the pool ${pool}. Its worktrees are in ${directory}.`),
      );

      await ended;
      print(plain(`Worker ${name} has left the pool.`));
    });
}
