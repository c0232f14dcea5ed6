import type { Settings } from '../../../machines/shared/settings.ts';
import type { Command } from '../../../src/run/commands.ts';
import { bySender, type End, type Move, type Observation } from '../moves.ts';
import { approvalRules, askForHost, withdrawHostRequests } from './approvals.ts';
import { isHeld, stateOf } from './board.ts';
import { isRepeatable, startCall, toolJobEnds } from './calls.ts';
import { callTheModel, chargeLostCall, startClock, taskLimits } from './caps.ts';
import { leaseJobEnds, mergeJobEnds, mergeJobsOf, mergeWhatWaits } from './merging.ts';
import * as run from './run.ts';
import {
  type Agent,
  agentsOf,
  type Call,
  isAnswered,
  isCalling,
  membersOf,
  newState,
  pause,
  post,
  type Rule,
  type State,
  stopTurn,
  type Task,
  type Teammate,
  taskOf,
} from './state.ts';
import { shutdownRules } from './team.ts';
import { modelJobEnds, turnRules } from './turns.ts';

type HostsChoices = Pick<Observation, 'jobs' | 'tasks'>;

/**
 * A reference model of what Partitur promises. It has no charts, actors, messages or journal, and
 * runs no code of the product. A move changes some records, and then rules apply until none does.
 */
export class Oracle {
  readonly #s: State;

  constructor(settings: Settings) {
    this.#s = newState(settings);
    startClock(this.#s);
    if (settings.lead === 'model') this.#s.lead.turn = 'model.call';
  }

  /** The host's choices only break ties between steps that the rules allow. */
  play(move: Move, id: string, host: HostsChoices): void {
    const s = this.#s;
    const wasPaused = s.pause !== null && move.type !== 'restart';
    apply(s, move, id);

    const rules: Rule[] = [
      ...approvalRules,
      run.wakeForMail,
      ...turnRules,
      ...taskLimits,
      ...shutdownRules,
      () => run.handOutWork(s, host.tasks),
      run.reportIdle,
      mergeWhatWaits,
      run.wakeTheLead,
      run.pauseOrClose,
      run.finishIfNothingLanded,
      () => callTheModel(s, host.jobs),
    ];
    while (rules.some((rule) => rule(s)));

    for (const call of s.calls) call.hasStarted ||= call.step === 'tool.run' && !wasPaused;
  }

  expectation(): Observation {
    const s = this.#s;
    const table = <Item, Value>(items: Item[], row: (item: Item) => [string, Value]) =>
      Object.fromEntries(items.map(row));

    return {
      run: runStateOf(s),
      jobs: s.pause ? [] : jobsOf(s).sort(),
      tasks: table(s.tasks, (task) => [
        task.id,
        isHeld(task) ? `${stateOf(s, task)} ${task.owner}` : stateOf(s, task),
      ]),
      members: table(membersOf(s), (member) => [member.name, memberStateOf(member)]),
      gates: Object.fromEntries(
        s.tasks.flatMap(({ id, gate }) => (gate ? [[id, gate.state]] : [])),
      ),
      requests: table([...s.approvals, ...s.shutdowns], ({ id, state }) => [id, state]),
      answers: table(s.calls.filter(isAnswered), ({ id, step }) => [id, step]),
      unread: table(membersOf(s), ({ name, unread }) => [name, bySender(unread)]),
      read: table(membersOf(s), ({ name, read }) => [name, bySender(read)]),
      deadLetters: s.deadLetters,
    };
  }
}

function apply(s: State, move: Move, id: string): void {
  // The user's commands are the Lead's tools, called by the user.
  let count = 0;
  const call = (name: string, input = {}): Call => {
    const made: Call = {
      id: `${id}.${count++}`,
      name,
      input,
      by: 'user',
      step: 'ok',
      hasStarted: false,
    };
    s.calls.push(made);
    return made;
  };

  if (move.type === 'end') jobEnds(s, move);
  if (move.type === 'user') obey(s, move.command, call);
  if (move.type === 'refuse host') askForHost(s);
  if (move.type === 'interrupt') pause(s, 'interrupted');

  if (move.type === 'upgrade') {
    for (const member of membersOf(s)) post(member, 'new_rules', 'runtime', 'never');
  }

  if (move.type === 'add') {
    const { tasks, teammates } = move;
    const approval_id = `req_${s.approvals.length + 1}`;

    if (tasks.length > 0) startCall(s, call('create_tasks', { tasks }));
    if (teammates.length > 0) startCall(s, call('propose_team', { members: teammates }));
    while (approvalRules.some((rule) => rule(s)));
    for (const one of teammates) startCall(s, call('spawn_teammate', { approval_id, ...one }));
  }

  if (move.type === 'receive') {
    call('receive').step = s.settings.lead === 'program' ? 'ok' : 'error';
    if (s.settings.lead === 'program') s.lead.unread = [];
  }

  if (move.type === 'wait') s.now += move.ms;
  if (move.type === 'restart') {
    const hasNewPort = move.settings.forward && !s.settings.forward;
    if (hasNewPort && s.tip?.isGreen === false) s.tip = null;
    withdrawHostRequests(s);

    s.settings = { ...s.settings, ...move.settings };
    s.pause = null;
    startClock(s);
    recover(s);
    for (const one of s.calls) if (one.step === 'needs a sandbox') startCall(s, one);
  }

  const isOutOfTime = s.now >= (s.settings.timeoutMs ?? Number.POSITIVE_INFINITY);
  if (isOutOfTime && (move.type === 'wait' || move.type === 'restart')) pause(s, 'timeout');
}

function obey(s: State, order: Command, call: (name: string, input?: object) => Call): void {
  if (order.command === 'send') {
    startCall(s, call('send_message', { ...order, content: order.text }));
  } else if (order.command === 'hush') {
    const isAtWork = s.lead.turn !== 'over' && !s.lead.stopped;
    call('hush').step = isAtWork ? 'ok' : 'error';
    stopTurn(s.lead);
  } else if (order.command !== 'stop') {
    const approve = order.command === 'approve';
    startCall(s, call('review_plan', { request_id: order.id, approve, always: order.always }));
  } else if (order.name) {
    startCall(s, call('request_shutdown', { teammate: order.name }));
  } else {
    const wasPaused = s.pause !== null;
    call('stop');
    run.close(s, run.nobodyCanMove(s) ? 'over' : 'stopped');

    // A paused run is finished by a new process.
    if (wasPaused) while (shutdownRules.some((rule) => rule(s)));
    if (wasPaused) recover(s);
  }
}

/** Guarantee 19. A model call is made again and counts in full. A write never runs twice. */
function recover(s: State): void {
  for (const agent of agentsOf(s).filter(isCalling)) {
    chargeLostCall(s, agent);
    modelJobEnds(s, agent, { type: 'end', job: agent.turn, as: 'aborted' });
  }
  for (const call of s.calls) {
    if (call.step === 'tool.run' && call.hasStarted && !isRepeatable(call)) call.step = 'error';
  }
}

function jobEnds(s: State, end: End): void {
  const [kind, subject] = end.job.split(' ');
  const agent = agentsOf(s).find(({ name }) => name === subject);
  const call = s.calls.find(({ id }) => id === subject);

  if (kind.startsWith('model')) modelJobEnds(s, agent as Agent, end);
  if (kind.startsWith('tool')) toolJobEnds(s, call as Call, end.as);
  if (kind.startsWith('lease')) leaseJobEnds(s, taskOf(s, subject) as Task, end.as);
  if (kind.startsWith('merge') && !s.merge) run.finish(s);
  else if (kind.startsWith('merge')) mergeJobEnds(s, end.as);
  if (kind === 'branch.create') s.hasBranch = true;
}

function jobsOf(s: State): string[] {
  return [
    ...(s.hasBranch ? [] : ['branch.create']),
    ...agentsOf(s)
      .filter(isCalling)
      .map(({ turn, name, cut }) => `${turn} ${name}${cut ? ' cut short' : ''}`),
    ...[...s.calls, ...s.tasks]
      .filter(({ step }) => /^(tool|lease)\./.test(step))
      .map(({ step, id }) => `${step} ${id}`),
    ...mergeJobsOf(s),
    ...(run.mayFinish(s) ? ['merge.land'] : []),
  ];
}

function runStateOf(s: State): string {
  if (s.outcome) return `finished ${s.outcome}`;
  if (s.pause) return `paused ${s.pause}`;
  if (s.ending) return 'closing';
  if (!s.hasBranch) return 'preparing';
  return run.isVerifying(s) ? 'verifying' : 'running';
}

function memberStateOf({ stopped, turn, task }: Agent & Partial<Teammate>): string {
  const state = stopped ? 'SHUTDOWN' : turn === 'over' && !task ? 'IDLE' : 'WORK';
  return task ? `${state} ${task.id}` : state;
}
