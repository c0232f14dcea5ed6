import { brokenFilesOf } from '../../../machines/merge-queue/done-files.ts';
import type { BrokenFile } from '../../../machines/shared/batch-files.ts';
import { noteOf } from '../../../machines/shared/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { TaskStatus } from '../../views/status.ts';
import type { BatchJob } from '../job.ts';

export function whyBroken({ failure }: BrokenFile): string {
  return failure
    ? `It was done, and a later change made \`${failure.command}\` fail.\n${failure.output}`
    : 'It was done, and a later change put it back as it was.';
}

/** What a finished batch leaves to the next, and why each of those files is not done. */
export function leftOver(job: BatchJob, view: View, tasks: TaskStatus[]) {
  const broken = new Map(brokenFilesOf(view).map((one) => [one.file, one]));
  const unfinished = new Set(
    tasks.filter(({ state }) => !['completed', 'unchanged'].includes(state)).map(({ id }) => id),
  );

  const files: BatchJob['files'] = [];
  const done: BatchJob['files'] = [];
  const failures = new Map<string, string | undefined>();

  for (const entry of [...(job.done ?? []), ...job.files]) {
    const { task, file } = entry;
    const breakage = broken.get(file);

    if (breakage) {
      files.push({ task, file, isRepair: breakage.failure !== null });
      failures.set(task, whyBroken(breakage));
    } else if (unfinished.has(task)) {
      files.push(entry);
      failures.set(task, noteOf(view, 'trouble', task));
    } else {
      done.push({ task, file });
    }
  }
  return { files, done, failures };
}
