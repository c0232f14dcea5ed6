import {
  eventsOf,
  type JournalRecord,
  listOf,
  openRun,
  sequenceLines,
  UsageError,
} from '../index.ts';
import { eventPrinter } from './output/progress.ts';
import { print } from './output/text.ts';

export const LOG_FORMATS = ['text', 'json', 'mermaid'] as const;

interface LogFlags {
  follow?: boolean;
  json?: boolean;
  format?: (typeof LOG_FORMATS)[number];
  task?: string;
  trace?: string;
}

function requireTask(task: string, ids: string[]): void {
  if (!ids.includes(task))
    throw new UsageError(`There is no task "${task}". The tasks: ${listOf(ids)}.`);
}

async function recordsOfTrace(file: string, task?: string): Promise<JournalRecord[][]> {
  const { commits } = await (await import('../web/index.ts')).readTrace(file);
  const addresses = new Set(commits.flatMap(({ actors = {} }) => Object.keys(actors)));
  const ids = [...addresses].flatMap((address) => /^task:(.*)/.exec(address)?.[1] ?? []);

  if (task !== undefined) requireTask(task, ids);
  return [commits];
}

async function recordsOfRun(id: string | undefined, { follow, task }: LogFlags) {
  const run = await openRun({ run: id });

  // A run that is followed may yet get the task.
  if (task !== undefined && !follow)
    requireTask(
      task,
      (await run.glance()).tasks.map(({ id }) => id),
    );

  const following = new AbortController();
  process.stdout.once('error', () => following.abort());

  // A run that was continued has finished before, and only its next end counts.
  const since = follow ? await run.lastOpenRecord() : null;

  return (async function* () {
    for await (const records of run.commits(since === null ? undefined : following.signal)) {
      yield records;
      const hasFinished = records.some(
        ({ seq, notices }) =>
          seq > (since ?? 0) && notices?.some(({ type }) => type === 'run_finished'),
      );
      if (hasFinished) following.abort();
    }
  })();
}

export async function printLog(id: string | undefined, flags: LogFlags): Promise<void> {
  const { json, format = json ? 'json' : 'text', task, trace } = flags;
  if (trace !== undefined && id !== undefined)
    throw new UsageError('Name a run or give --trace, not both.');

  const batches = await (trace === undefined
    ? recordsOfRun(id, flags)
    : recordsOfTrace(trace, task));

  if (format === 'mermaid') {
    for await (const line of sequenceLines(batches, task)) print(line);
    return;
  }

  const printEvent = eventPrinter(format === 'json');
  for await (const records of batches) {
    for (const event of records.flatMap(eventsOf)) {
      if (task === undefined || event.task === task) printEvent(event);
    }
  }
}
