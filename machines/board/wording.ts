import { listOf } from '../shared/text.ts';
import type { BoardEvent } from './types.ts';

export const FLAWS = {
  duplicate: (id: string) => `The id ${id} is already used. Pick another.`,
  unknown: (id: string, known: string[]) => `There is no task ${id}. Tasks: ${listOf(known)}.`,
  cycle: (ids: string[]) => `blocked_by would form a cycle among ${listOf(ids)}. Remove one link.`,
};

export const BOARD_REFUSALS = {
  caller: () => 'Only the Lead changes the board. Suggest it with send_message to lead.',
  flaw: ({ facts }: BoardEvent) => `Nothing was changed. ${facts.flaw}`,
  cap: ({ facts }: BoardEvent) =>
    `Nothing was created: the run's cap leaves room for ${Math.max(0, facts.room)} more tasks. Make fewer, larger ones; only the user can raise --max-tasks.`,
  checks: (event: BoardEvent) =>
    `Nothing was created: the user's rules do not let these checks run: ${listOf('forbidden' in event ? event.forbidden : [])}. Leave them out.`,
};

export function mayNowChange(globs: string[]): string {
  return `Your task may now change these protected files: ${listOf(globs)}.`;
}
