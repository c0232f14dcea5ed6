import {
  answer,
  isAskedToStop,
  isInCharge,
  isOpen,
  leaveLine,
  post,
  type State,
  stopTurn,
  type Task,
  type Teammate,
  type Tool,
  taskOf,
  teammateOf,
} from './state.ts';

/** The task graph, claims and leases. */

const STATES = {
  'lease.open': 'in_progress',
  'worked on': 'in_progress',
  'lease.sync': 'in_progress',
  conflicted: 'in_progress',
  deferred: 'integrating',
  'lease.commit': 'integrating',
  submitted: 'integrating',
  landing: 'integrating',
  'lease.close': 'releasing',
};

export function stateOf(s: State, task: Task): string {
  if (task.step !== 'unclaimed') return STATES[task.step as keyof typeof STATES] ?? task.step;

  const before = s.tasks.filter(({ id }) => task.blockedBy.includes(id)).map((t) => stateOf(s, t));
  if (before.some((state) => ['failed', 'cancelled', 'skipped'].includes(state))) return 'skipped';
  return before.every((state) => state === 'completed') ? 'pending' : 'blocked';
}

export const isHeld = (task: Task) => task.step in STATES;
export const holderOf = (s: State, task: Task) => s.teammates.find((one) => one.task === task);

/** Guarantee 8. */
export function mayClaim(s: State, teammate: Teammate, task: Task | undefined): task is Task {
  return (
    task !== undefined &&
    stateOf(s, task) === 'pending' &&
    (task.role ?? teammate.role) === teammate.role &&
    (task.readOnly || !teammate.readOnly) &&
    teammate.task === null &&
    !isAskedToStop(s, teammate)
  );
}

export function claim(s: State, teammate: Teammate, task: Task): void {
  const needsPlan = (teammate.requirePlan || teammate.planNext) && !task.readOnly;

  task.step = 'lease.open';
  task.owner = teammate.name;
  task.attempt += 1;
  task.gate = { state: needsPlan ? 'required' : 'not_required', plans: 0, reminders: 0 };
  Object.assign(teammate, { task, reminders: 0, planNext: false, hasReportedIdle: false });
  s.sawALoop = false;

  // A read-only task needs no worktree of its own.
  if (task.readOnly) startWork(s, task);
}

export function startWork(s: State, task: Task): void {
  const owner = holderOf(s, task) as Teammate;

  Object.assign(task, { step: 'worked on', startedAt: s.now });
  if (!answer(owner, 'claim_task', true)) owner.turn = 'wants the model';
}

/** Guarantee 9: the owner is stopped at once, and the task moves on when its work is saved. */
export function revoke(s: State, task: Task, fate: Task['fate']): void {
  const owner = holderOf(s, task);

  Object.assign(task, { step: 'lease.close', fate, gate: null });
  leaveLine(s, task);
  if (owner) stopTurn(owner);
}

export function letGo(s: State, task: Task, step: Task['fate'] | 'completed'): void {
  const owner = holderOf(s, task);
  Object.assign(task, { step: task.work === 'needs no change' ? 'unchanged' : step, gate: null });
  leaveLine(s, task);

  if (step === 'completed') {
    answer(owner, 'complete_task', true);
    post(s.lead, 'result', task.owner, task.wakesLead ? 'now' : 'when all is still');
  }
  if (step === 'failed') task.hasFailed = true;
  if (step === 'failed') post(s.lead, 'error', task.owner, 'now');
  if (step === 'completed' || step === 'failed') s.sawALoop = false;

  if (!owner) return;
  owner.task = null;
  stopTurn(owner);
}

/** Every prerequisite exists, and the tasks can be done in some order. */
function isSound(tasks: Pick<Task, 'id' | 'blockedBy'>[]): boolean {
  const done = new Set<string>();
  for (const _ of tasks) {
    for (const { id, blockedBy } of tasks) {
      if (blockedBy.every((one) => done.has(one))) done.add(id);
    }
  }
  return done.size === tasks.length;
}

export const boardTools: Record<string, Tool> = {
  create_tasks(s, call) {
    const specs: (typeof call.input)[] = call.input.tasks;
    const tasks = specs.map(
      (spec): Task => ({
        id: spec.id,
        blockedBy: spec.blocked_by ?? [],
        role: spec.role,
        readOnly: spec.read_only ?? false,
        wakesLead: spec.wake_lead ?? false,
        step: 'unclaimed',
        fate: 'unclaimed',
        owner: '',
        attempt: 0,
        failedTries: 0,
        hasModelsCheck: spec.check !== undefined && call.by !== 'user',
        retries: 0,
        spent: 0,
        startedAt: 0,
        gate: null,
      }),
    );

    const board = [...s.tasks, ...tasks];
    if (!isInCharge(call) || !isSound(board) || board.length > s.settings.maxTasks) return false;
    if (specs.some(({ check }) => check === 'rm')) return false;

    s.tasks = board;
    s.sawALoop = false;
    return true;
  },

  update_task(s, call) {
    const { task_id, add_blocked_by = [], action = 'amend' } = call.input;
    const task = taskOf(s, task_id);
    if (!task || !isInCharge(call)) return false;

    const blockedBy = [...task.blockedBy, ...add_blocked_by];
    if (!isSound(s.tasks.map((one) => (one === task ? { ...one, blockedBy } : one)))) return false;

    const state = stateOf(s, task);
    const { may_change, replaced_by } = call.input;
    task.replacedBy = replaced_by ?? task.replacedBy;
    if (may_change && state === 'in_progress')
      post(
        holderOf(s, task) as Teammate,
        'message',
        call.by,
        'now',
        `Your task may now change these protected files: ${may_change}.`,
      );
    if ((may_change ?? replaced_by) && (action === 'amend' || state === 'cancelled')) return true;

    if (action === 'cancel') {
      if (['landing', 'lease.close', 'completed', 'cancelled'].includes(task.step)) return false;
      if (isHeld(task)) revoke(s, task, 'cancelled');
      else task.step = 'cancelled';
    } else if (action === 'retry') {
      if (state !== 'failed' || task.retries === 2) return false;
      Object.assign(task, {
        step: 'unclaimed',
        retries: task.retries + 1,
        failedTries: 0,
        spent: 0,
      });
    } else if (action === 'release') {
      if (state !== 'in_progress') return false;
      revoke(s, task, 'unclaimed');
    } else if (state !== 'pending' && state !== 'blocked') {
      return false;
    }

    task.blockedBy = blockedBy;
    return true;
  },

  claim_task(s, call) {
    const teammate = teammateOf(s, call.by);
    const task = taskOf(s, call.input.task_id);
    if (!teammate || !mayClaim(s, teammate, task)) return false;

    claim(s, teammate, task);
    return 'waits';
  },

  complete_task(s, call) {
    const { task, batch = [], unread = [] } = teammateOf(s, call.by) ?? {};
    if (!task || !isOpen(task.gate)) return false;

    const hasFailure = batch.some(
      ({ name, step }) => ['write_file', 'bash'].includes(name) && step === 'error',
    );
    const hasOrders = unread.some(
      ({ type, from }) => type === 'message' && ['user', 'lead'].includes(from),
    );
    if (hasFailure || hasOrders) return false;

    if (task.readOnly) letGo(s, task, 'completed');
    else task.step = 'lease.commit';
    return 'waits';
  },

  fail_task(s, call) {
    const task = teammateOf(s, call.by)?.task;
    if (task) revoke(s, task, 'failed');
    return Boolean(task);
  },
};
