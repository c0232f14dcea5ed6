import { type Address, at, type ChartName, chartOf, LEAD } from '../../../views/index.ts';
import type { Frame } from './recording.ts';
import { memberOf, type RunIndex } from './run-index.ts';
import { countBy, lastBy } from './sorted.ts';

/** Which chart is shown. A `role` is one of the member's actors, and moves on with the member. */
export type Target = { role: Role } | { address: Address } | 'action';

export const ROLES = [
  'member',
  'turn',
  'call',
  'task',
  'plan-gate',
  'approval',
  'shutdown',
] as const;
export type Role = (typeof ROLES)[number];

/** When several actors move in one record, the first of these tells the most. */
const BY_INTEREST: ChartName[] = [
  'run',
  'shutdown',
  'plan-gate',
  'approval',
  'task',
  'teammate',
  'lead',
  'merge-queue',
  'call',
  'turn',
  'agent-turn',
  'metered-call',
];

/** The actor that plays a role for a member as of a record, or last did. */
export function actorIn(runIndex: RunIndex, seq: number, member: string, role: Role) {
  if (role === 'member') return at.member(member);
  if (role === 'turn') {
    return lastBy(runIndex.ownActors.of(`${member} agent-turn`), seq)?.value ?? at.turn(member);
  }
  if (role !== 'task' && role !== 'plan-gate') {
    return lastBy(runIndex.ownActors.of(`${member} ${role}`), seq)?.value ?? undefined;
  }

  const assignments = runIndex.assignments.of(member);
  const count = countBy(assignments, seq);
  const task = assignments[count - 1]?.value ?? assignments[count - 2]?.value;
  // A task that has gone on to another member shows that one's work.
  if (!task || lastBy(runIndex.attempts.of(task), seq)?.member !== member) return undefined;
  return role === 'task' ? at.task(task) : at.planGate(task);
}

/** The latest attempt at a task as of a record: whose it is, and its first and last record. */
export function attemptAt(runIndex: RunIndex, seq: number, task: string) {
  const attempt = lastBy(runIndex.attempts.of(task), seq);
  if (!attempt) return undefined;

  const assignments = runIndex.assignments.of(attempt.member);
  const end = assignments[countBy(assignments, attempt.seq)]?.seq ?? seq;
  return { member: attempt.member, first: attempt.seq, last: Math.min(end, seq) };
}

export function addressOf(runIndex: RunIndex, frame: Frame, member: string, target: Target) {
  if (frame.picked) return frame.picked.address;
  if (target === 'action') return busiestIn(frame) ?? at.run;
  if ('address' in target) return target.address;
  return actorIn(runIndex, frame.seq, member, target.role) ?? at.member(member);
}

function busiestIn({ commit, picked, subject }: Frame): Address | undefined {
  if (picked || subject) return picked?.address ?? subject;

  const moved = commit.moves?.map(([address]) => address) ?? [];
  const changed = moved.length > 0 ? moved : Object.keys(commit.actors ?? {});

  const byInterest = BY_INTEREST.map((chart) =>
    changed.find((address) => chartOf(address) === chart),
  );
  return byInterest.find(Boolean) ?? changed[0];
}

/** The member that is shown. Before the chosen one had joined, another stands in. */
export function memberShown(frame: Frame, target: Target, chosen: string | undefined): string {
  const follows = target === 'action' || frame.picked;
  const mover = follows && memberOf(frame.world, busiestIn(frame) ?? at.run);
  const wanted = mover || chosen;
  return frame.status.members.find(({ name }) => name === wanted)?.name ?? defaultMember(frame);
}

/** Until the user picks one: the first teammate, whose chart shows more than the Lead's. */
function defaultMember({ status }: Frame): string {
  return status.members[1]?.name ?? LEAD;
}

/** An address without its chart's name. */
export function idOf(address: Address): string {
  return address.slice(chartOf(address).length + 1);
}
