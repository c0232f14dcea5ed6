import { claim, mayClaim } from './board.ts';
import {
  type Approval,
  answer,
  type Call,
  isAnswered,
  isInCharge,
  isOpen,
  membersOf,
  newAgent,
  post,
  type Rule,
  type State,
  type Task,
  type Teammate,
  type Tool,
  taskOf,
  teammateOf,
  whenever,
} from './state.ts';

/** The user's approvals (guarantees 1, 2 and 17) and the plan gate (14 and 15). */

const HOUR_MS = 3_600_000;

const isProposal = ({ call }: Approval) => call.name === 'propose_team';
const isForAHost = ({ call }: Approval) => call.name === 'set-up';
const pending = (s: State) => s.approvals.filter(({ state }) => state === 'pending');
const mailOf = (s: State, name: string) => membersOf(s).find((one) => one.name === name)?.unread;

export function ask(s: State, call: Call): 'waits' {
  const id = `req_${s.approvals.length + 1}`;
  s.approvals.push({ id, state: 'pending', call, deadline: s.now + 24 * HOUR_MS, spawned: 0 });
  return 'waits';
}

/** Guarantee 28. Nobody is blamed, so the request waits even where a command's would be denied. */
export function askForHost(s: State): void {
  if (s.approvals.some((one) => isForAHost(one) && ['pending', 'denied'].includes(one.state)))
    return;

  ask(s, { id: '', name: 'set-up', input: {}, by: 'runtime', step: 'waits', hasStarted: true });
  if (s.ending) turnDown(s, s.approvals.at(-1) as Approval, 'denied');
}

export function withdrawHostRequests(s: State): void {
  for (const one of pending(s).filter(isForAHost)) turnDown(s, one, 'expired');
}

/** Guarantee 14. It is asked again at every step of a call, up to the start. */
export function mayChangeThings(s: State, { by }: Call): boolean {
  const task = teammateOf(s, by)?.task;
  return Boolean(task && !task.readOnly && isOpen(task.gate));
}

function tellTheLead(s: State, approval: Approval): void {
  if (!isProposal(approval)) post(s.lead, 'permission_request', approval.call.by, 'never');
}

function grant(approval: Approval, s: State): void {
  const { call } = approval;
  tellTheLead(s, approval);

  if (isProposal(approval)) {
    Object.assign(approval, { state: 'granted', deadline: s.now + HOUR_MS });
    call.step = 'ok';
  } else if (isForAHost(approval) || mayChangeThings(s, call)) {
    approval.state = 'used';
    call.step = 'tool.run';
  } else {
    turnDown(s, approval, 'expired');
  }
}

function turnDown(s: State, approval: Approval, state: 'denied' | 'expired'): void {
  tellTheLead(s, approval);
  approval.state = state;
  if (!isAnswered(approval.call)) approval.call.step = 'error';
}

function isCoveredInAdvance(approval: Approval, s: State): boolean {
  const sizeOf = (one: Approval) =>
    one === approval || one.state === 'granted' ? one.call.input.members.length : one.spawned;

  const headcount = s.approvals.filter(isProposal).reduce((sum, one) => sum + sizeOf(one), 0);
  return headcount <= s.settings.team;
}

const isUsersText = ({ from, type }: { from: string; type: string }) =>
  from === 'user' && type === 'message';

export const approvalRules: Rule[] = [
  whenever(
    pending,
    (one, s) => isProposal(one) && (one.call.by === 'user' || isCoveredInAdvance(one, s)),
    grant,
  ),
  whenever(
    pending,
    (one, s) => !isProposal(one) && !isForAHost(one) && s.settings.onAsk === 'deny',
    (one, s) => turnDown(s, one, 'denied'),
  ),
  whenever(
    (s) => s.approvals,
    ({ state, deadline, call }, s) =>
      (['pending', 'granted'].includes(state) && deadline <= s.now) ||
      (state === 'pending' && isAnswered(call)),
    (one, s) => turnDown(s, one, 'expired'),
  ),

  // A tool that waits does not make its agent deaf. The user's text becomes the call's result.
  // A program would not see that text, so its mail waits.
  whenever(
    pending,
    ({ call }, s) =>
      !teammateOf(s, call.by)?.program &&
      mailOf(s, call.by)?.some((one) => isUsersText(one) || one.type === 'shutdown_request'),
    (approval, s) => {
      const mail = mailOf(s, approval.call.by) ?? [];
      mail.splice(0, mail.length, ...mail.filter((letter) => !isUsersText(letter)));
      turnDown(s, approval, 'expired');
    },
  ),
  (s) =>
    s.teammates.some(
      (teammate) =>
        teammate.unread.some(
          ({ type, wakes }) => wakes === 'now' && ['message', 'shutdown_request'].includes(type),
        ) && answer(teammate, 'submit_plan', true),
    ),
];

export const plansUnderReview = (s: State) =>
  s.tasks.filter(({ gate }) => gate?.state === 'pending');

function planRequestOf({ id, attempt, gate }: Task): string {
  return `req_plan-${id}-${attempt}-${gate?.plans}`;
}

export const approvalTools: Record<string, Tool> = {
  propose_team(s, call) {
    const proposed: string[] = call.input.members.map(({ name }: Teammate) => name);
    const names = [...proposed, ...membersOf(s).map(({ name }) => name), 'user', 'runtime'];

    const areDistinct = new Set(names.map((name) => name.toLowerCase())).size === names.length;
    const areWellFormed = proposed.every((name) => /^[a-z][\w-]*$/i.test(name));
    // Guarantee 29. In the scenarios, only the user names a model that may be used.
    const mayChoose = call.by === 'user' || !call.input.members.some(({ model }) => model);
    return isInCharge(call) && areDistinct && areWellFormed && mayChoose && ask(s, call);
  },

  spawn_teammate(s, call) {
    const { approval_id, name, task_id } = call.input;
    const approval = s.approvals.find(({ id, state }) => id === approval_id && state === 'granted');
    const members: (typeof call.input)[] = approval?.call.input.members ?? [];
    const spec = members.find((member) => member.name === name);
    if (!isInCharge(call) || !approval || !spec || teammateOf(s, name)) return false;

    const teammate: Teammate = {
      ...newAgent(name),
      provider: spec.model?.split(':')[0] ?? '',
      program: spec.model?.startsWith('agent:')
        ? { signsIn: spec.model === 'agent:signed-in', prompts: 0, breakdowns: 0, running: [] }
        : undefined,
      role: spec.role,
      readOnly: spec.read_only ?? false,
      requirePlan: spec.require_plan ?? false,
      planNext: false,
      task: null,
      reminders: 0,
      hasReportedIdle: false,
    };
    const task = taskOf(s, task_id);
    if (task_id && !mayClaim(s, teammate, task)) return false;

    s.teammates.push(teammate);
    if (task) claim(s, teammate, task);

    approval.spawned += 1;
    if (approval.spawned === members.length) approval.state = 'used';
    return true;
  },

  request_plan(s, call) {
    const teammate = teammateOf(s, call.input.teammate);
    if (!isInCharge(call) || !teammate || teammate.stopped) return false;

    const gate = teammate.task?.gate;
    if (!gate) {
      teammate.planNext = true;
    } else if (isOpen(gate)) {
      gate.state = 'required';
      post(teammate, 'message', 'runtime', 'now');
    }
    return true;
  },

  submit_plan(s, call) {
    const gate = teammateOf(s, call.by)?.task?.gate;
    if (!gate || gate.state === 'pending') return false;

    Object.assign(gate, { state: 'pending', plans: gate.plans + 1, reminders: 0 });
    if (s.settings.planReviewer === 'lead') post(s.lead, 'plan_approval_request', call.by, 'now');
    return 'waits';
  },

  /** Also the user's `approve` and `deny`, which alone can decide an approval. */
  review_plan(s, call) {
    const { request_id, approve, always } = call.input;

    const approval = pending(s).find(({ id }) => id === request_id);
    if (approval && call.by === 'user') {
      if (approve) grant(approval, s);
      else turnDown(s, approval, 'denied');

      // In these scenarios every command has the same pattern.
      if (approve && always && !isProposal(approval)) {
        for (const other of pending(s).filter((one) => !isProposal(one))) grant(other, s);
      }

      s.sawALoop = false;
      return true;
    }

    const task = plansUnderReview(s).find((one) => planRequestOf(one) === request_id);
    if (!task?.gate || ![s.settings.planReviewer, 'user'].includes(call.by)) return false;

    const owner = teammateOf(s, task.owner) as Teammate;
    task.gate.state = approve ? 'approved' : 'rejected';
    if (!answer(owner, 'submit_plan', true)) post(owner, 'plan_approval_response', call.by, 'now');
    return true;
  },
};
