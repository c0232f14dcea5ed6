import { checkTimeoutOf } from '../../../machines/merge-queue/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import type { CheckOptions, CheckResult } from '../../workspace/workspace.ts';

/** Runs checks for a run, as its owner or for `land`. */
export interface Checker {
  repository: Repository;
  view: View;
  check(commit: string, commands: string[], options: CheckOptions): Promise<CheckResult[]>;
}

/** Each command with its result on `commit`, under the run's time limit. */
export async function resultsOf(
  { check, view }: Checker,
  commit: string,
  commands: string[],
  fromScratch = false,
): Promise<(CheckResult & { command: string })[]> {
  if (commands.length === 0) return [];
  const results = await check(commit, commands, { fromScratch, timeoutMs: checkTimeoutOf(view) });

  return commands.map((command, position) => ({
    passed: false,
    cannotRun: false,
    output: '',
    ...results[position],
    command,
  }));
}
