import type { Standing } from '../shared/work.ts';

/** How one run of the check compares with another. On a red tip, things may only get better. */

const passesOf = (report: Standing | undefined) => report?.tests?.passed ?? 0;

export function failuresOf(report: Standing | undefined): string[] {
  return report?.passed === false ? (report.tests?.failures ?? []) : [];
}

/** It failed, and its output says in which tests. */
export function namesItsFailures(report: Standing | undefined): boolean {
  return failuresOf(report).length > 0;
}

/** Two tests can have one name, so names are counted. */
export function newFailures(report: Standing, before: Standing | undefined): string[] {
  const known = new Map<string, number>();
  for (const name of failuresOf(before)) known.set(name, (known.get(name) ?? 0) + 1);

  return failuresOf(report).filter((name) => {
    const left = known.get(name) ?? 0;
    known.set(name, left - 1);
    return left <= 0;
  });
}

/** All that failed now passes, and the check got on to steps that had never run. */
export function gotFurther(report: Standing, before: Standing): boolean {
  return (
    before.mayHaveSkippedSteps === true &&
    newFailures(before, report).length === failuresOf(before).length &&
    passesOf(report) >= passesOf(before) + failuresOf(before).length
  );
}

/** Where the earlier failure cannot be read, nothing can be said, and this is false. */
export function addsFailures(report: Standing, before: Standing | undefined): boolean {
  if (report.passed) return false;
  if (!before || before.passed) return true;
  if ((report.cannotRun && !before.cannotRun) || (report.timedOut && !before.timedOut)) return true;
  if (!namesItsFailures(before)) return false;

  return !namesItsFailures(report) || newFailures(report, before).length > 0;
}

export function passesFewer(report: Standing, before: Standing | undefined): boolean {
  return passesOf(report) < passesOf(before);
}

/** Tests inside source files come and go with their code, so a green tip only minds losing all. */
export function stopsTests(report: Standing, before: Standing | undefined): boolean {
  return passesFewer(report, before) && (namesItsFailures(before) || passesOf(report) === 0);
}

/** What a merge of two commits may fail in: all that either of them is known to fail in. */
export function together(tip: Standing | undefined, base: Standing | undefined) {
  const isUnreadable = tip?.passed === false && !namesItsFailures(tip);
  if (!base || !namesItsFailures(base) || isUnreadable) return tip;

  const failures = [...failuresOf(tip), ...newFailures(base, tip)];
  return { ...base, tests: { failures, passed: Math.min(passesOf(tip), passesOf(base)) } };
}

export function isInherited(report: Standing, base: Standing | undefined): boolean {
  return namesItsFailures(report) && namesItsFailures(base) && !addsFailures(report, base);
}
