import type { JournalRecord } from '../../kernel/record.ts';

interface FirstNotes {
  frozen?: { job?: { kind: string; files: { task: string; file: string }[] } };
}

/** Version 1 kept a batch's files where no chart reads them. Its first record has them all. */
export function withBatchNotes(old: JournalRecord): JournalRecord {
  const { notes = {} } = old;
  const job = (notes as FirstNotes).frozen?.job;
  if (job?.kind !== 'batch') return old;

  const batchFiles = job.files.map(({ task, file }) => {
    const { check } = notes[`task:${task}`] as { check: string | null };
    return { file, task, check };
  });
  const ofTasks = job.files.flatMap(({ task, file }) => [
    [`ownFile:${task}`, file],
    [`mayChange:${task}`, [file]],
  ]);
  return { ...old, notes: { ...notes, batchFiles, ...Object.fromEntries(ofTasks) } };
}
