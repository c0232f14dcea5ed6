import { clip, listOf } from '../shared/text.ts';
import type { CheckReport, RestoredReport, Standing } from '../shared/work.ts';
import { failuresOf } from './compare.ts';

const LATER_STEPS = 'Any step that the failure kept from running is unchecked.';

function named(tests: string[]): string {
  return listOf(
    tests.map((name) => JSON.stringify(clip(name, 200))),
    30,
  );
}

/** A red check as the Lead reads it: the failing tests first, and then a little of the output. */
export function failing(report: CheckReport): string {
  const failures = failuresOf(report);
  const names = failures.length > 0 ? `Failing: ${named(failures)}.\n` : '';
  return names + clip(report.output, 4_000);
}

export function baseChecked(report: CheckReport): string {
  const { command, passed, advice, mayHaveSkippedSteps } = report;
  if (passed)
    return `\`${command}\` passed before any work was merged, so every merge must pass it.`;

  const rule =
    failuresOf(report).length > 0
      ? `No merge may add a failing test. Mend these only if the goal asks for it.${mayHaveSkippedSteps ? ` ${LATER_STEPS}` : ''}`
      : "Its output names no failing test. Until a task mends it, merges are unchecked but for each task's own check, and the run cannot end as done.";
  const told = advice ? ` The user was told: ${advice}` : '';
  return `\`${command}\` already failed before any work was merged. ${rule}${told}\n${failing(report)}`;
}

export function failsTheBaseTests(report: RestoredReport): string {
  return `It passes only with the team's changes to ${listOf(report.files)}, and fails with the user's version. Undo them, or if the goal needs them, grant may_change with update_task to the task that made them.\n${failing(report)}`;
}

export function worse(added: string[], stopsTests: boolean): string {
  if (stopsTests) return 'Tests that pass on the branch no longer run or pass.\n';
  if (added.length === 0) return '';

  return `These tests pass on the branch, and fail with your work: ${named(added)}. Any others failed before, and are not yours to mend.\n`;
}

export function fewer({ command, tests }: Standing, before: Standing | undefined): string {
  return `\`${command}\` now passes ${tests?.passed ?? 0} tests, where it passed ${before?.tests?.passed}.`;
}

export function unchecked({ command }: Standing): string {
  return `Merged unchecked: \`${command}\` failed before and still fails, and its output does not show whether this work broke more.`;
}

export function noWorse({ command, mayHaveSkippedSteps }: Standing, count: number): string {
  const later = mayHaveSkippedSteps ? ` ${LATER_STEPS}` : '';
  return `\`${command}\` has no new failing test. Those that failed before and still do: ${count}.${later}`;
}

export const NO_LONGER_ALLOWED = "The user's rules no longer let this check run.";
