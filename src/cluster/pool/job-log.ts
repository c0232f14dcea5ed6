import { messageOf } from '../../../machines/shared/errors.ts';
import { headline } from '../../../machines/shared/text.ts';
import type { Operation, WorkRequest } from './work-requests.ts';

/** A quicker job gets one line, and no second one for its end. */
const SLOW_MS = 1_000;

function subjectOf(operation: Operation): string {
  if (operation.kind === 'check') {
    return `check ${operation.commit.slice(0, 8)}: ${operation.commands.join('; ')}`;
  }
  if (!('lease' in operation)) return operation.kind;
  if (operation.kind !== 'tool') return `${operation.lease.task}: ${operation.kind}`;

  const { name, input } = operation.call;
  const detail = 'command' in input ? input.command : 'path' in input ? input.path : '';
  return `${operation.lease.task}: ${name} ${detail ?? ''}`;
}

/** Does a job, and tells the worker's operator of it. No file's content and no output is logged. */
export async function logged<Result>(
  log: (line: string) => void,
  { run, operation }: WorkRequest,
  work: () => Promise<Result>,
): Promise<Result> {
  const job = `${run.id} ${headline(subjectOf(operation), 200)}`;
  const began = performance.now();
  log(job);

  try {
    const result = await work();
    const ms = performance.now() - began;
    if (ms >= SLOW_MS) log(`${job}: ended after ${(ms / 1_000).toFixed(1)} s`);
    return result;
  } catch (error) {
    log(`${job}: failed: ${headline(messageOf(error), 400)}`);
    throw error;
  }
}
