import type { JournalRecord } from '../../kernel/record.ts';
import type { StoredRun } from '../../run/stored-run.ts';
import { isMissed, type LeftOut, reviewableDiff } from '../../workspace/git/reviewable.ts';
import type { Handout, ReviewJob, Share } from '../job.ts';
import { isChangedLine } from './parts.ts';

/** How much of a change reached a reviewer. */
export interface Coverage {
  lines: { changed: number; read: number };
  /** The files with a change that reached nobody. */
  unread: string[];
  /** Those of them that a rule of the user's keeps from agents. */
  denied: string[];
  /** Generated and binary files, which no review needs to read. */
  skipped: LeftOut[];
}

function coverage(read: Share[], unread: Share[], leftOut: LeftOut[]): Coverage {
  const linesIn = (shares: Share[]) => shares.reduce((sum, { lines }) => sum + lines, 0);
  const missed = leftOut.filter(isMissed);

  return {
    lines: { changed: linesIn(read) + linesIn(unread), read: linesIn(read) },
    unread: [...new Set([...unread, ...missed].map(({ file }) => file))],
    denied: missed.filter(({ reason }) => reason === 'denied').map(({ file }) => file),
    skipped: leftOut.filter((one) => !isMissed(one)),
  };
}

/** A part is in its task's assignment, so it was sent whole to whoever completed that task. */
export function coverageOfHandout(
  { parts, leftOut, reviewers }: Handout,
  isCompleted: (task: string) => boolean,
): Coverage {
  const isRead = (part: number) => reviewers.some(({ tasks }) => isCompleted(tasks[part] ?? ''));

  return coverage(
    parts.filter((_, part) => isRead(part)).flat(),
    parts.filter((_, part) => !isRead(part)).flat(),
    leftOut,
  );
}

/** Only an agent's next reply shows that a result was sent. */
async function linesSent(batches: AsyncIterable<JournalRecord[]>): Promise<Set<string>> {
  const sent = new Set<string>();
  const waiting = new Map<string, string>();

  for await (const records of batches) {
    for (const { agent, entry } of records.flatMap(({ entries = [] }) => entries)) {
      const results = waiting.get(agent) ?? '';
      if (entry.kind === 'result') waiting.set(agent, `${results}\n${entry.text}`);
      if (entry.kind !== 'reply') continue;

      for (const line of results.split('\n')) sent.add(line);
      waiting.delete(agent);
    }
  }
  return sent;
}

/** With no handout, a file counts as read if each of its changed lines was sent, or with none, its header. */
export async function coverageOfTranscripts(job: ReviewJob, run: StoredRun): Promise<Coverage> {
  const [{ patches, leftOut }, sent] = await Promise.all([
    reviewableDiff(run.location.repository, job.base, job.head),
    linesSent(run.commits()),
  ]);
  const read: Share[] = [];
  const unread: Share[] = [];

  for (const { file, header, hunks } of patches) {
    const changed = hunks.split('\n').filter(isChangedLine);
    const needed = changed.length > 0 ? changed : header.split('\n', 1);
    (needed.every((line) => sent.has(line)) ? read : unread).push({ file, lines: changed.length });
  }
  return coverage(read, unread, leftOut);
}
