import { noteOf, the } from '../../machines/shared/select.ts';
import { headline } from '../../machines/shared/text.ts';
import type { View } from '../../machines/shared/view.ts';
import { frozenOf } from '../run/frozen.ts';
import { resolveCommit } from '../workspace/git/commits.ts';
import { runRef } from '../workspace/git/refs.ts';
import type { Repository } from '../workspace/git/repository.ts';
import { fields, spawnGit } from '../workspace/git/run.ts';

const SUBJECT_LENGTH = 72;
const TASK_TRAILER = /^Partitur-Task: .*\n?/m;

const firstLine = (text: string) => text.trim().split('\n', 1).join('');

/** A text's first line. One that is too long ends with its first sentence, or else with a whole word. */
export function subjectOf(text: string, limit: number): string {
  const line = headline(firstLine(text), limit + 2);
  if (line.length <= limit) return line;

  // The stop of "e.g." or "vs." ends no sentence.
  const sentence = /^(.*?\s\S*[^\s.]{3}|.*?[`)])\. \p{Lu}/u.exec(line)?.[1];
  if (sentence) return sentence;

  // Some scripts have no spaces, and a long address is better cut than lost.
  const space = line.lastIndexOf(' ', limit - 1);
  return space > limit / 2
    ? `${line.slice(0, space).replace(/[,;:]$/, '')}…`
    : headline(line, limit);
}

/**
 * One message for the team's commits that `since` lacks. A single commit keeps its own. Several are
 * listed under the goal, or under the first of them if earlier ones have already been delivered.
 */
export async function messageFor(
  repository: Repository,
  view: View,
  since: string,
  mask = (text: string) => text,
): Promise<string> {
  const { id, branch } = the(view, 'run').context;
  const { root } = repository;
  // The run's own base moves on when it catches up.
  const firstBase = await resolveCommit(repository, runRef(id, 'base'));
  const { origin, unsaved } = frozenOf(view).beginning;

  async function messagesAfter(...commits: string[]) {
    const flags = ['-z', '--reverse', '--first-parent', '--no-merges', '--no-show-signature'];
    const range = [`refs/heads/${branch}`, '--not', ...commits, '--'];
    return fields(mask((await spawnGit(root, ['log', ...flags, '--format=%B', ...range])).stdout));
  }
  const [all, messages] = await Promise.all([
    messagesAfter(firstBase ?? origin),
    messagesAfter(unsaved ?? origin, since),
  ]);

  const goal = mask(noteOf(view, 'goal') ?? '');
  const [first = goal || branch] = messages;
  if (messages.length === 1) return first.replace(TASK_TRAILER, '').trim();

  const subject = subjectOf((messages.length === all.length && goal) || first, SUBJECT_LENGTH);
  return [subject, '', ...messages.map((message) => `- ${firstLine(message)}`)].join('\n');
}
