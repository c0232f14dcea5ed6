import { listOf } from '../shared/text.ts';
import type { BoardEvent } from './types.ts';

export const FLAWS = {
  duplicate: (id: string) => `The id ${id} is already used. Pick another.`,
  unknown: (id: string, known: string[]) => `There is no task ${id}. Tasks: ${listOf(known)}.`,
  cycle: (ids: string[]) => `blocked_by would form a cycle among ${listOf(ids)}. Remove one link.`,
  unmerged: (id: string, state: string) =>
    `Task ${id} is ${state}. Only a completed one is undone.`,
  readOnly: (id: string) => `Task ${id} was read-only, so it has no commit to undo.`,
  catchUp: (id: string) => `Task ${id} merged your own commits. Revert those on your branch.`,
  needed: (id: string, ids: string[]) =>
    `Unfinished tasks build on ${id}: ${listOf(ids)}. Let them finish, or have the Lead cancel them.`,
  closing: () => 'The run is closing. Undo the task once it has finished.',
};

export const BOARD_REFUSALS = {
  caller: () => 'Only the Lead changes the board. Suggest it with send_message to lead.',
  undo: () => 'Only the user undoes a task.',
  flaw: ({ facts }: BoardEvent) => `Nothing was changed. ${facts.flaw}`,
  cap: ({ facts }: BoardEvent) =>
    `Nothing was created: the run's cap leaves room for ${Math.max(0, facts.room)} more tasks. Make fewer, larger ones; only the user can raise --max-tasks.`,
  checks: (event: BoardEvent) =>
    `Nothing was created: the user's rules do not let these checks run: ${listOf('forbidden' in event ? event.forbidden : [])}. Leave them out.`,
};

export function mayNowChange(globs: string[]): string {
  return `Your task may now change these protected files: ${listOf(globs)}.`;
}
