import { headline, type JobReport, type Status } from '../../index.ts';
import { questionText } from './question.ts';
import { indent, money, paint, plain, table } from './text.ts';

const CHECK_WORDS: Record<Status['check_result'], string> = {
  'no check': 'none, so the result is unverified',
  unknown: 'not run yet',
  green: 'passed',
  red: 'FAILED',
};

function paragraphs(...parts: (string | false | null)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

function taskTable({ tasks }: Status): string | false {
  const rows = tasks.map((task) => [
    task.id,
    task.state,
    task.owner ?? '',
    String(task.attempts),
    money(task.cost_usd),
    headline(task.failure ?? task.subject, 60),
  ]);
  return rows.length > 0 && table([['TASK', 'STATE', 'OWNER', 'ATTEMPTS', 'COST', ''], ...rows]);
}

function memberTable({ members }: Status): string {
  const rows = members.map(({ name, state, task, cost_usd, waiting, activity }) => [
    name,
    state,
    task ?? '',
    money(cost_usd),
    headline(waiting ? `until ${waiting.until}: ${waiting.reason}` : (activity ?? ''), 100),
  ]);
  return table([['MEMBER', 'STATE', 'TASK', 'COST', 'DOING'], ...rows]);
}

function requests({ approvals }: Status, state: string, heading: string): string | false {
  const lines = approvals
    .filter((request) => request.state === state)
    .map((request) =>
      indent(
        plain(`${request.id}: ${request.from} asks for ${questionText(request)}`),
        '    ',
      ).slice(2),
    );
  return lines.length > 0 && `${heading}\n${lines.join('\n')}`;
}

function deadLetters({ dead_letters: letters }: Status): string | false {
  const lines = letters.map(
    ({ from, to, content }) => `  ${from} to ${to}: ${plain(headline(content))}`,
  );
  return lines.length > 0 && `Dead letters:\n${lines.join('\n')}`;
}

export function costLine({ cost_usd, unconfirmed_usd, budget_usd, usage }: Status): string {
  const input = usage.input + usage.cacheWrite + usage.cacheRead;
  const cached = input > 0 ? Math.round((100 * usage.cacheRead) / input) : 0;
  const lost =
    unconfirmed_usd > 0 ? ` (and up to ${money(unconfirmed_usd)} for calls that were cut off)` : '';
  const tokens = `${(input + usage.output).toLocaleString('en')} tokens, ${cached}% of input from the cache`;

  return `${money(cost_usd)} of ${money(budget_usd)}${lost}; ${tokens}`;
}

function nextStep({ outcome, pause, tip, base }: Status, live: boolean): string {
  if (pause) return pause.message;
  if (!outcome) return live ? '`partitur log -f` follows the run.' : '`partitur resume` goes on.';
  if (tip === base) return 'Nothing was merged. `partitur log` shows what happened.';
  return '`partitur diff` shows the change, and `partitur land` merges it into your branch.';
}

function facts(status: Status, live: boolean): string {
  const { run, state, outcome, branch, check, check_result } = status;
  const isDead = !live && !outcome && state !== 'paused';
  const standing = outcome ?? (isDead ? `${state}, but its process is gone` : state);

  const lines = [
    ['Run', `${run}: ${standing}`],
    ['Branch', branch],
    ['Check', check ? `${check}: ${CHECK_WORDS[check_result]}` : CHECK_WORDS['no check']],
    ...(status.check_advice
      ? [['Base', `It failed before any work. ${status.check_advice}`] as const]
      : []),
    ['Cost', costLine(status)],
    ['Next', nextStep(status, live)],
  ] as const;
  return lines
    .map(([label, text]) => `${paint('bold', label.padEnd(7))} ${plain(text)}`)
    .join('\n');
}

export type Format = 'markdown' | 'json';

export function jobText({ data, markdown }: JobReport, format: Format): string {
  return format === 'json' ? JSON.stringify(data) : plain(markdown);
}

/** What a run ends with. No model call goes into it. */
export function report(status: Status): string {
  return paragraphs(
    taskTable(status),
    requests(status, 'denied', 'Denied:'),
    requests(status, 'pending', 'Waiting for a decision:'),
    deadLetters(status),
    facts(status, false),
  );
}

export function statusText(status: Status, live: boolean): string {
  return paragraphs(
    plain(headline(status.goal, 200)),
    memberTable(status),
    taskTable(status),
    requests(status, 'pending', 'Waiting for `partitur approve ID` or `partitur deny ID`:'),
    deadLetters(status),
    status.outcome && status.summary && plain(status.summary),
    facts(status, live),
  );
}
