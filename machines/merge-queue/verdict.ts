import type { Signal } from '../shared/signals.ts';
import type { Caveat, CheckReport, Rejection, Standing } from '../shared/work.ts';
import {
  addsFailures,
  failuresOf,
  gotFurther,
  namesItsFailures,
  newFailures,
  passesFewer,
  stopsTests,
} from './compare.ts';
import * as wording from './wording.ts';

/** What the checks of a candidate say of it, given how the tip stands. */

type Checked = Signal<'CHECKED'>;

export function makesTheTipWorse({ run, restored, usesAGrant }: Checked, tip?: Standing): boolean {
  if (!run) return false;

  const stops = (report: CheckReport) => stopsTests(report, tip);
  if (!usesAGrant && stops(run) && (!restored || stops(restored))) return true;
  return addsFailures(run, tip) && !(tip && gotFurther(run, tip));
}

export function weakensTests({ run, restored }: Checked): boolean {
  return run !== null && restored !== undefined && addsFailures(restored, run);
}

export function rejectionOf(
  checked: Checked,
  tip: Standing | undefined,
): Rejection & { command: string } {
  const { run, failure, restored } = checked;
  if (failure) return { kind: 'red', command: failure.command, output: failure.output };

  if (restored && weakensTests(checked) && !(run && addsFailures(run, tip))) {
    const { command, output, files } = restored;
    return { kind: 'weakened', command, output, files };
  }

  const added = run && namesItsFailures(tip) ? newFailures(run, tip) : [];
  const lead = run && wording.worse(added, added.length === 0 && stopsTests(run, tip));
  return { kind: 'red', command: run?.command ?? '', output: `${lead ?? ''}${run?.output ?? ''}` };
}

export function caveatOf({ run, usesAGrant }: Checked, tip: Standing | undefined): Caveat | null {
  if (!run) return null;
  if (run.passed) {
    return !usesAGrant && passesFewer(run, tip)
      ? { isUnchecked: false, text: wording.fewer(run, tip) }
      : null;
  }

  if (!namesItsFailures(tip) || addsFailures(run, tip)) {
    return { isUnchecked: true, text: wording.unchecked(run) };
  }
  const text = wording.noWorse(run, failuresOf(run).length);
  return { isUnchecked: run.mayHaveSkippedSteps === true, text };
}

export function standingOf(report: CheckReport): Standing {
  const { output: _output, advice: _advice, fromScratch: _fromScratch, ...standing } = report;
  return standing;
}

/** Of two runs that name their failures, only the tests that failed in both count. */
export function confirmed(checked: Checked, first: Standing | undefined): Checked {
  const { run } = checked;
  if (!run?.tests || !namesItsFailures(run) || !namesItsFailures(first)) return checked;

  const flaky = new Set(newFailures(run, first));
  const failures = run.tests.failures.filter((name) => !flaky.has(name));
  return { ...checked, run: { ...run, tests: { ...run.tests, failures } } };
}
