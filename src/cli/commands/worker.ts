import { type Command, Option } from 'commander';
import { listWorkers, startWorker, type WorkerOptions, type WorkerSummary } from '../../index.ts';
import { collect, collectPort, withCheckedValues } from '../flags.ts';
import { jsonText, plain, print, table } from '../output/text.ts';

async function work(config: WorkerOptions['config']): Promise<void> {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());

  const { name, pool, directory, ended } = await startWorker({
    signal: stop.signal,
    config,
    onLog: (line) => print(plain(`${new Date().toISOString()} ${line}`)),
  });
  print(plain(`Worker ${name} has joined the pool ${pool}. Its worktrees are in ${directory}.`));

  await ended;
  print(plain(`Worker ${name} has left the pool.`));
}

function workerRow(worker: WorkerSummary): string[] {
  if (!worker.answers) return [worker.name, `no answer; last seen ${worker.last_seen}`];

  const { name, jobs, version, runs, allows } = worker;
  return [
    name,
    jobs > 0 ? `busy with ${jobs}` : 'idle',
    version,
    runs.join(' '),
    allows.join(' ') || 'only the sandbox',
  ];
}

async function list({ json }: { json?: boolean }): Promise<void> {
  const workers = await listWorkers();

  if (json) {
    for (const worker of workers) print(jsonText(worker));
  } else if (workers.length === 0) {
    print('The pool has no workers. Start one with `partitur worker`.');
  } else {
    print(table([['WORKER', 'STATE', 'VERSION', 'RUNS', 'ALLOWS'], ...workers.map(workerRow)]));
  }
}

export function addWorkerCommand(program: Command): void {
  withCheckedValues(program.command('worker'))
    .description(
      "Join the pool in PARTITUR_POOL, and run its teams' tools and checks in this clone.",
    )
    .addOption(
      new Option(
        '--sandbox <mode>',
        'With off, also serve runs that have no sandbox, and allow all of the below. Default: auto.',
      ).choices(['auto', 'off']),
    )
    .option(
      '--allow <rule>',
      'Let runs have this, such as "Network(npm *)", "Host" or "Domain(example.com)". Repeatable.',
      collect,
    )
    .option('--env <name>', 'Let runs have this variable of the worker. Repeatable.', collect)
    .option(
      '--forward <port>',
      "Let runs reach this port of the worker's. Repeatable.",
      collectPort,
    )
    .action(work);

  program
    .command('workers')
    .description('List the workers of the pool in PARTITUR_POOL.')
    .option('--json', 'Print JSON Lines.')
    .action(list);
}
