import { at, RUNTIME } from '../shared/addresses.ts';
import { type Directive, keep, publish, send } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { clip } from '../shared/text.ts';
import type { CheckReport, Rejection } from '../shared/work.ts';
import { failuresOf, isInherited } from './compare.ts';
import type { MergeQueueContext, MergeQueueFacts, TipCheck } from './types.ts';
import { standingOf, weakensTests } from './verdict.ts';
import { failing, failsTheBaseTests } from './wording.ts';

/** What the merge queue tells others of a check, and what it keeps of one. */

type Checked = Signal<'CHECKED'>;

const NAMES_IN_AN_EVENT = 200;

export function commitUnderCheck({ candidate, tip }: MergeQueueContext): string {
  return candidate || tip;
}

export function announce(
  context: MergeQueueContext,
  report: CheckReport & { files?: string[] },
): Directive {
  const { command, passed, output, advice, files } = report;
  const failures = failuresOf(report);

  return publish({
    type: 'check_finished',
    from: RUNTIME,
    commit: commitUnderCheck(context),
    command,
    passed,
    output: clip(output, passed ? 2_000 : 30_000),
    ...(advice && { advice }),
    ...(failures.length > 0 && { failing: failures.slice(0, NAMES_IN_AN_EVENT) }),
    ...(files && { restored: files }),
  });
}

export function reject(batch: MergeQueueContext['batch'], rejection: Rejection): Directive[] {
  return batch.map(({ task }) => send(at.task(task), { type: 'REJECTED', rejection }));
}

export function tipCheckOf(
  checked: Checked,
  { base }: MergeQueueFacts,
  hasBaseTests: boolean,
): TipCheck | null {
  const { run } = checked;
  if (!run) return null;

  const isHonest = !weakensTests(checked);
  return {
    command: run.command,
    passed: run.passed && isHonest,
    isInherited: isHonest && isInherited(run, checked.base ?? base),
    isFinal: hasBaseTests && run.fromScratch === true && !checked.hasUntriedTests,
  };
}

export function keepStanding(checked: Checked, isTheBase: boolean): Directive[] {
  const { run, restored } = checked;
  if (!run) return [];

  const base = checked.base ?? (isTheBase ? run : undefined);
  const trouble =
    restored && weakensTests(checked) ? failsTheBaseTests(restored) : !run.passed && failing(run);
  return [
    keep('standing', standingOf(run), 'tip'),
    ...(base ? [keep('standing', standingOf(base), 'base')] : []),
    ...(trouble === false ? [] : [keep('redTip', trouble)]),
  ];
}
