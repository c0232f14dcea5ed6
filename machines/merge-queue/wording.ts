import { clip } from '../shared/text.ts';
import type { CheckReport } from '../shared/work.ts';

export function baseChecked({ command, passed, output, advice }: CheckReport): string {
  if (passed)
    return `\`${command}\` passes on the branch as it stands, so every merge must pass it.`;

  const told = advice ? ` The user was told: ${advice}` : '';
  return `\`${command}\` already fails on the branch as it stands. Until a task mends that, merges are held only to each task's own check, and the run cannot end as done.${told}\n${clip(output, 4_000)}`;
}

export const NO_LONGER_ALLOWED = "The user's rules no longer let this check run.";
