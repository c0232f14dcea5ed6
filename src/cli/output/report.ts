import {
  cautions,
  checkWords,
  clip,
  headline,
  type JobReport,
  type Outcome,
  type Status,
} from '../../index.ts';
import { forRun } from './advice.ts';
import { hostsText } from './hosts.ts';
import { failureWords } from './progress.ts';
import { questionText } from './question.ts';
import { counted, indent, jsonText, money, paint, plain, table } from './text.ts';
import type { Whereabouts } from './whereabouts.ts';

/** The failed tasks share this room for their reasons, down to a least share. */
const REASON_CHARACTERS = { all: 2_000, each: 200 };

function paragraphs(...parts: (string | false | null)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** Later lines of an item are indented further, so that no text can pass for another item. */
function list(heading: string, items: string[]): string | false {
  const lines = items.map((item) => indent(plain(item), '    ').slice(2));
  return lines.length > 0 && `${heading}\n${lines.join('\n')}`;
}

function taskTable({ tasks }: Status): string | false {
  const rows = tasks.map((task) => [
    task.id,
    task.state,
    task.owner ?? '',
    String(task.attempts),
    money(task.cost_usd),
    headline(task.subject, 60),
  ]);
  return rows.length > 0 && table([['TASK', 'STATE', 'OWNER', 'ATTEMPTS', 'COST', ''], ...rows]);
}

function failures({ tasks }: Status): string | false {
  const failed = tasks.flatMap(({ id, failure }) => (failure ? { id, failure } : []));
  const room = Math.max(REASON_CHARACTERS.each, REASON_CHARACTERS.all / failed.length);

  return list(
    'Failed:',
    failed.map(({ id, failure }) => `${id}: ${failureWords(clip(failure.trim(), room))}`),
  );
}

function lastWords({ outcome, summary }: Status): string | false {
  if (!outcome || !summary) return false;
  return `The Lead's last words:\n${indent(plain(summary.trim()))}`;
}

function memberTable({ members, reviewer }: Status): string {
  const rows = members.map(({ name, state, task, cost_usd, waiting, activity }) => [
    name,
    state,
    task ?? '',
    money(cost_usd),
    headline(waiting ? `until ${waiting.until}: ${waiting.reason}` : (activity ?? ''), 100),
  ]);
  if (reviewer) {
    const { name, activity, cost_usd } = reviewer;
    rows.push([name, activity ? 'WORK' : 'IDLE', '', money(cost_usd), activity ?? '']);
  }
  return table([['MEMBER', 'STATE', 'TASK', 'COST', 'DOING'], ...rows]);
}

function requests({ approvals }: Status, state: string, heading: string): string | false {
  return list(
    heading,
    approvals
      .filter((request) => request.state === state)
      .map((request) => `${request.id}: ${request.from} asks for ${questionText(request)}`),
  );
}

function deadLetters({ dead_letters: letters }: Status): string | false {
  return list(
    'Dead letters:',
    letters.map(({ from, to, content }) => `${from} to ${to}: ${headline(content)}`),
  );
}

export function costLine({ cost_usd, unconfirmed_usd, budget_usd, usage }: Status): string {
  const input = usage.input + usage.cacheWrite + usage.cacheRead;
  const cached = input > 0 ? Math.round((100 * usage.cacheRead) / input) : 0;
  const lost =
    unconfirmed_usd > 0 ? ` (and up to ${money(unconfirmed_usd)} for calls that were cut off)` : '';
  const tokens = `${(input + usage.output).toLocaleString('en')} tokens, ${cached}% of input from the cache`;

  return `${money(cost_usd)} of ${money(budget_usd)}${lost}; ${tokens}`;
}

function nextStep(status: Status, { live, branchAt, isLatest, canPush }: Whereabouts): string {
  const { run, outcome, pause, tip, changed, check_result, inherited, approvals } = status;
  const command = (name: string) => `\`partitur ${name}${isLatest ? '' : ` ${run}`}\``;
  const isDecided =
    pause?.reason === 'approval' && !approvals.some(({ state }) => state === 'pending');

  if (pause && !isDecided) return forRun(pause.message, isLatest ? undefined : run);
  if (!outcome)
    return live ? `${command('log -f')} follows the run.` : `${command('resume')} goes on.`;
  if (branchAt === null && changed)
    return `The branch is gone. \`git branch ${status.branch} ${tip}\` brings it back.`;

  const shows = `${command('diff')} shows the change`;
  if (branchAt !== null && branchAt !== tip) {
    return `The branch is at ${branchAt.slice(0, 8)}, which the run's journal does not know. ${shows}, and ${command('land')} checks it first.`;
  }
  if (!changed) {
    const goOn = `\`partitur continue${isLatest ? '' : ` --run ${run}`} "WHAT TO DO"\``;
    const retry = shortfallOf(status) && status.summary ? ` ${goOn} answers the Lead.` : '';
    return `${command('log')} shows what happened.${retry}`;
  }
  if (check_result === 'red' && !inherited)
    return `${shows}. The check fails, so only ${command('land --no-check')} merges it.`;

  const request = canPush ? ` ${command('pr')} opens a pull request instead.` : '';
  return `${shows}, and ${command('land')} merges it into your branch.${request}`;
}

function behind({ run, outcome }: Status, { newCommits, isLatest }: Whereabouts) {
  if (!newCommits) return [];

  const { branch, count } = newCommits;
  const command = `partitur ${outcome ? 'continue' : 'sync'}${isLatest ? '' : ` --run ${run}`}`;
  const words = `${branch} has ${counted(count, 'commit')} that the run lacks. \`${command}\` catches up.`;
  return [['Behind', words] as const];
}

function facts(status: Status, whereabouts: Whereabouts): string {
  const { run, state, outcome, branch } = status;
  const isDead = !whereabouts.live && !outcome && state !== 'paused';
  const standing = outcome ?? (isDead ? `${state}, but its process is gone` : state);

  const passedOnlyTheBase =
    shortfallOf(status) && status.tip === status.base && status.check_result === 'green';

  const lines = [
    ['Run', `${run}: ${standing}`],
    // A finished review has removed its own.
    ...(whereabouts.branchAt === null && !status.changed ? [] : [['Branch', branch] as const]),
    ...behind(status, whereabouts),
    ['Check', `${checkWords(status)}${passedOnlyTheBase ? ' before any work' : ''}`],
    ...(status.check_advice
      ? [['Base', `It failed before any work. ${status.check_advice}`] as const]
      : []),
    ...cautions(status),
    ['Cost', costLine(status)],
    ['Next', nextStep(status, whereabouts)],
  ] as const;
  return lines
    .map(
      ([label, text]) =>
        `${paint('bold', label.padEnd(7))} ${indent(plain(text), ' '.repeat(8)).trimStart()}`,
    )
    .join('\n');
}

function nothingMerged(
  { outcome, changed, tip, tasks }: Status,
  { branchAt }: Whereabouts,
): string | false {
  const wasLanded = tasks.some(({ commit }) => commit !== null);
  const words = wasLanded
    ? 'The branch that the run caught up with has all of the work.'
    : 'Nothing was merged.';
  return outcome !== null && !changed && (branchAt ?? tip) === tip && words;
}

const SHORTFALLS: Partial<Record<Outcome, string>> = {
  failed: 'The run failed.',
  partial: 'The run did only part of the work.',
  stalled: 'The run stalled.',
};

/** Undefined unless the run has ended without reaching its goal. */
export function shortfallOf({ outcome }: Status): string | undefined {
  return outcome ? SHORTFALLS[outcome] : undefined;
}

export type Format = 'markdown' | 'json';

export function jobText({ data, markdown }: JobReport, format: Format): string {
  return format === 'json' ? jsonText(data) : plain(markdown);
}

/** What a run ends with. No model call goes into it. */
export function report(status: Status, whereabouts: Whereabouts): string {
  return paragraphs(
    nothingMerged(status, whereabouts),
    taskTable(status),
    failures(status),
    requests(status, 'denied', 'Denied:'),
    requests(status, 'pending', 'Waiting for a decision:'),
    deadLetters(status),
    shortfallOf(status) !== undefined && lastWords(status),
    facts(status, whereabouts),
  );
}

export function statusText(status: Status, whereabouts: Whereabouts): string {
  const waiting = forRun(
    'Waiting for `partitur approve ID` or `partitur deny ID`:',
    whereabouts.isLatest ? undefined : status.run,
  );

  return paragraphs(
    nothingMerged(status, whereabouts),
    plain(headline(status.goal, 200)),
    memberTable(status),
    taskTable(status),
    failures(status),
    hostsText(status),
    requests(status, 'pending', waiting),
    deadLetters(status),
    lastWords(status),
    facts(status, whereabouts),
  );
}
