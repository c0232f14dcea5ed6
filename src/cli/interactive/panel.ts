import stringWidth from 'string-width';
import { isDone, type MemberStatus, type Status, type TaskStatus } from '../../index.ts';
import { type Colour, money, paint } from '../output/text.ts';
import { cell, shorten } from './lines.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const BAR_WIDTH = 10;

/** When not all tasks fit, those in the earlier states are shown. */
const TASK_LOOKS: Record<string, { mark: string; colour: Colour }> = {
  failed: { mark: '✗', colour: 'red' },
  skipped: { mark: '↷', colour: 'yellow' },
  integrating: { mark: '◕', colour: 'cyan' },
  in_progress: { mark: '◑', colour: 'cyan' },
  pending: { mark: '○', colour: 'dim' },
  blocked: { mark: '◌', colour: 'dim' },
  completed: { mark: '✓', colour: 'green' },
  unchanged: { mark: '✓', colour: 'green' },
  cancelled: { mark: '-', colour: 'dim' },
};
const TASK_ORDER = Object.keys(TASK_LOOKS);

const CHECK_LOOKS: Record<Status['check_result'], [Colour, string]> = {
  'no check': ['dim', 'no check'],
  unknown: ['dim', 'not checked yet'],
  green: ['green', 'check passed'],
  red: ['red', 'check FAILED'],
};

const MEMBER_ORDER = ['asking', 'working', 'idle', 'stopped'] as const;

function standingOf({ state, activity }: MemberStatus): (typeof MEMBER_ORDER)[number] {
  if (state === 'SHUTDOWN') return 'stopped';
  if (state === 'IDLE') return 'idle';
  return activity?.startsWith('waiting for ') ? 'asking' : 'working';
}

export function isBusy({ members, pause }: Status): boolean {
  return !pause && members.some((member) => standingOf(member) === 'working');
}

/** How many there are of each kind, in the given order: `2 failed`, `3 pending`. */
function countsOf(kinds: string[], order: readonly string[]): { kind: string; text: string }[] {
  return order
    .map((kind) => ({ kind, count: kinds.filter((other) => other === kind).length }))
    .filter(({ count }) => count > 0)
    .map(({ kind, count }) => ({ kind, text: `${count} ${kind.replace('_', ' ')}` }));
}

/** As many parts as fit on one row. */
function asManyAsFit(parts: Iterable<string>, gap: string, width: number): string {
  let row = '';
  for (const part of parts) {
    const longer = row ? row + gap + part : part;
    if (stringWidth(longer) > width - 2) return `${row} ${paint('dim', '…')}`;
    row = longer;
  }
  return row;
}

function widest(texts: string[], limit: number): number {
  return Math.min(
    limit,
    texts.reduce((width, text) => Math.max(width, text.length), 0),
  );
}

/** One row a member. `tick` turns the spinner; without it the row is still. */
export function memberRows(members: MemberStatus[], width: number, tick?: number): string[] {
  const nameWidth = widest(
    members.map(({ name }) => name),
    Math.floor(width / 5),
  );
  const taskWidth = widest(
    members.map(({ task }) => task ?? ''),
    Math.floor(width / 5),
  );

  return members.map((member) => {
    const standing = standingOf(member);
    const marks = {
      asking: paint('yellow', '?'),
      working: paint('cyan', tick === undefined ? '●' : SPINNER.charAt(tick % SPINNER.length)),
      idle: paint('dim', '○'),
      stopped: paint('dim', '-'),
    };

    const left = [
      `${marks[standing]} ${paint('bold', cell(member.name, nameWidth))}`,
      paint(standing === 'asking' ? 'yellow' : 'dim', standing.padEnd(7)),
      ...(taskWidth > 0 ? [cell(member.task ?? '', taskWidth)] : []),
    ].join('  ');
    const cost = money(member.cost_usd).padStart(7);
    const doing = member.waiting ? `waits: ${member.waiting.reason}` : (member.activity ?? '');
    const room = width - stringWidth(left) - cost.length - 3;

    return `${left}  ${paint(member.waiting ? 'yellow' : 'dim', cell(doing, room))} ${cost}`;
  });
}

function looksOf(state: string) {
  return TASK_LOOKS[state] ?? { mark: '◑', colour: 'cyan' };
}

/** One row a task. */
export function taskRows(tasks: TaskStatus[], width: number): string[] {
  const idWidth = widest(
    tasks.map(({ id }) => id),
    Math.floor(width / 3),
  );
  const ownerWidth = widest(
    tasks.map(({ owner }) => owner ?? ''),
    Math.floor(width / 8),
  );

  return tasks.map(({ id, state, owner, subject, failure }) => {
    const { mark, colour } = looksOf(state);
    const left = `${paint(colour, mark)} ${cell(id, idWidth)}  ${paint(colour, state.padEnd(11))}  ${cell(owner ?? '', ownerWidth)}`;
    return `${left}  ${shorten(failure ?? subject, width - stringWidth(left) - 2)}`;
  });
}

function titleRow(status: Status, width: number): string {
  const { pause, state, cost_usd, budget_usd, check_result } = status;
  const standing = pause
    ? paint('yellow', `paused (${pause.reason})`)
    : state === 'closing' && state;
  const facts = [
    standing,
    `${money(cost_usd)} of ${money(budget_usd)}`,
    paint(...CHECK_LOOKS[check_result]),
    paint('dim', status.branch),
  ].filter((fact) => fact !== false);

  const title = asManyAsFit(facts, paint('dim', ' · '), width - 4);
  const rest = '─'.repeat(Math.max(0, width - stringWidth(title) - 4));
  return `${paint('dim', '──')} ${title} ${paint('dim', rest)}`;
}

function* taskLabels(tasks: TaskStatus[]): Iterable<string> {
  for (const state of TASK_ORDER) {
    const { mark, colour } = looksOf(state);
    for (const task of tasks) if (task.state === state) yield `${paint(colour, mark)} ${task.id}`;
  }
}

function boardRows(tasks: TaskStatus[], width: number): string[] {
  const wanted = tasks.filter(({ state }) => state !== 'cancelled');
  if (wanted.length === 0) return [];

  const open = wanted.filter((task) => !isDone(task)).map(({ state }) => state);
  const done = wanted.length - open.length;
  const filled = Math.floor((BAR_WIDTH * done) / wanted.length);
  const bar = paint('green', '█'.repeat(filled)) + paint('dim', '░'.repeat(BAR_WIDTH - filled));
  const counts = countsOf(open, TASK_ORDER).map(({ kind, text }) =>
    paint(looksOf(kind).colour, text),
  );

  return [
    asManyAsFit([`${bar} ${done}/${wanted.length} done`, ...counts], paint('dim', ' · '), width),
    asManyAsFit(taskLabels(tasks), '  ', width),
  ];
}

/** When not everyone fits, the Lead stays, then whoever needs the user, then whoever works. */
function teamRows(members: MemberStatus[], width: number, height: number, tick?: number): string[] {
  if (members.length <= height) return memberRows(members, width, tick);
  if (height < 1) return [];

  const rank = (member: MemberStatus) =>
    member.name === 'lead' ? -1 : MEMBER_ORDER.indexOf(standingOf(member));
  const ranked = members.toSorted((a, b) => rank(a) - rank(b));
  const hidden = ranked.slice(height - 1);
  const counts = countsOf(hidden.map(standingOf), MEMBER_ORDER).map(({ text }) => text);

  return [
    ...memberRows(ranked.slice(0, height - 1), width, tick),
    paint('dim', `+ ${counts.join(', ')} · /agents lists everyone`),
  ];
}

/** The run, its members and its board, in at most `height` rows. */
export function panelRows(status: Status, width: number, height: number, tick: number): string[] {
  const board = boardRows(status.tasks, width).slice(0, Math.max(0, Math.floor((height - 2) / 2)));
  const room = height - board.length - 1;
  const team = teamRows(status.members, width, room, status.pause ? undefined : tick);

  return [titleRow(status, width), ...team, ...board].slice(0, height);
}
