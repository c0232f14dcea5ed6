import type { Settings } from '../../../machines/shared/settings.ts';
import type { Command } from '../../../src/run/commands.ts';
import type { Choice, End } from '../../../src/verify/surroundings/choice.ts';
import { bySender, type Observation, table } from '../observation.ts';
import { approvalRules, askForHost, withdrawHostRequests } from './approvals.ts';
import { isHeld, stateOf } from './board.ts';
import { isRepeatable, startCall, toolEffectEnds } from './calls.ts';
import { callTheModel, chargeLostCall, startClock, taskLimits } from './caps.ts';
import { conflictRules } from './conflicts.ts';
import { askToCatchUp, askToUndo, reopen, requestEffectEnds } from './follow-up.ts';
import { loseHook } from './hooks.ts';
import {
  giveUpChecks,
  hurry,
  leaseEffectEnds,
  mergeEffectEnds,
  mergeEffectsOf,
  mergeWhatWaits,
  needsJudging,
} from './merging.ts';
import {
  forwardEnds,
  losePrograms,
  programActs,
  programRules,
  promptEnds,
  startPrompt,
} from './programs.ts';
import { briefEnds } from './review.ts';
import * as run from './run.ts';
import {
  type Agent,
  agentsOf,
  type Call,
  isAnswered,
  isCalling,
  isPrompted,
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
import { interrupt, shutdownRules } from './team.ts';
import { modelEffectEnds, turnRules } from './turns.ts';

type TieBreaks = Pick<Observation, 'effects' | 'tasks'>;

/**
 * A reference model of what Partitur promises. It has no charts, actors, messages or journal, and
 * runs no code of the product. A choice changes some records, and then rules apply until none does.
 */
export class Oracle {
  readonly #s: State;

  constructor(settings: Settings, startsRed: boolean, isABatch = false) {
    this.#s = { ...newState(settings, startsRed), needsRecheck: isABatch, isABatch };
    startClock(this.#s);
    if (settings.lead === 'model') this.#s.lead.turn = 'model.call';
  }

  /** What the host did only breaks ties between steps that the rules allow. */
  play(choice: Choice, id: string, host: TieBreaks): void {
    const s = this.#s;
    const wasPaused = s.pause !== null && choice.type !== 'restart' && choice.type !== 'continue';
    apply(s, choice, id);

    const rules: Rule[] = [
      ...approvalRules,
      run.wakeForMail,
      ...turnRules,
      ...programRules,
      ...taskLimits,
      ...shutdownRules,
      ...conflictRules,
      () => run.handOutWork(s, host.tasks),
      run.reportIdle,
      giveUpChecks,
      () => mergeWhatWaits(s, run.verdictIsDue(s)),
      run.wakeTheLead,
      run.goOnOnceCaughtUp,
      run.pauseOrClose,
      run.finishIfNothingLanded,
      startPrompt,
      () => callTheModel(s, host.effects),
    ];
    while (rules.some((rule) => rule(s)));

    for (const call of s.calls)
      call.hasStarted ||= /^tool.(run|.*Hook)/.test(call.step) && !wasPaused;
  }

  expectation(): Observation {
    const s = this.#s;

    return {
      run: runStateOf(s),
      effects: s.pause ? [] : effectsOf(s).sort(),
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

function apply(s: State, choice: Choice, id: string): void {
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

  if (choice.type === 'end') effectEnds(s, choice);
  if (choice.type === 'program') programActs(s, choice);
  if (choice.type === 'user') obey(s, choice.command, call);
  if (choice.type === 'refuse host') askForHost(s);
  if (choice.type === 'interrupt') pause(s, 'interrupted');

  if (choice.type === 'upgrade') {
    for (const member of membersOf(s)) post(member, 'new_rules', 'runtime', 'never');
  }

  if (choice.type === 'add') {
    const { tasks, teammates } = choice;
    const approval_id = `req_${s.approvals.length + 1}`;

    if (tasks.length > 0) startCall(s, call('create_tasks', { tasks }));
    if (teammates.length > 0) startCall(s, call('propose_team', { members: teammates }));
    while (approvalRules.some((rule) => rule(s)));
    for (const one of teammates) startCall(s, call('spawn_teammate', { approval_id, ...one }));
  }

  if (choice.type === 'receive') {
    call('receive').step = s.settings.lead === 'program' ? 'ok' : 'error';
    if (s.settings.lead === 'program') s.lead.unread = [];
  }

  if (choice.type === 'wait') s.now += choice.ms;
  if (choice.type === 'continue') reopen(s);
  if (choice.type === 'restart' || choice.type === 'continue') {
    const hasNewPort = choice.settings?.forward && !s.settings.forward;
    if (hasNewPort && s.tip?.isGreen === false) s.tip = null;
    withdrawHostRequests(s);

    s.settings = { ...s.settings, ...choice.settings };
    s.pause = null;
    startClock(s);
    if ('rebuilt' in choice && choice.rebuilt) warnOfLostWork(s, choice.rebuilt);
    recover(s);
    for (const agent of agentsOf(s)) Object.assign(agent, { mustCompact: false, isOnTrial: false });
    for (const one of s.calls) if (one.step === 'needs a sandbox') startCall(s, one);
  }

  if (choice.type === 'continue') {
    obey(s, { command: 'sync' }, call);
    if (choice.text) obey(s, { command: 'send', to: 'lead', text: choice.text }, call);
    if (choice.text) s.lastEnding = null;
  }

  const isOutOfTime = s.now >= (s.settings.timeoutMs ?? Number.POSITIVE_INFINITY);
  if (isOutOfTime && (choice.type === 'wait' || choice.type === 'restart')) pause(s, 'timeout');
}

function obey(s: State, order: Command, call: (name: string, input?: object) => Call): void {
  if (order.command === 'send') {
    startCall(s, call('send_message', { ...order, content: order.text }));
  } else if (order.command === 'hush') {
    const isAtWork = s.lead.turn !== 'over' && !s.lead.stopped;
    call('hush').step = isAtWork ? 'ok' : 'error';
    stopTurn(s.lead);
  } else if (order.command === 'sync') {
    call('sync').step = askToCatchUp(s) ? 'ok' : 'error';
  } else if (order.command === 'undo') {
    call('undo').step = askToUndo(s, order.task) ? 'ok' : 'error';
  } else if (order.command === 'review') {
    call('review');
    s.settings = { ...s.settings, review: true };
  } else if (order.command !== 'stop') {
    const approve = order.command === 'approve';
    startCall(s, call('review_plan', { request_id: order.id, approve, always: order.always }));
  } else if (order.name) {
    startCall(s, call('request_shutdown', { teammate: order.name }));
  } else {
    const wasPaused = s.pause !== null;
    call('stop');
    if (!order.patient) hurry(s);
    run.close(s, run.nobodyCanMove(s) ? 'over' : 'stopped');

    // A paused run is finished by a new process.
    if (wasPaused) while (shutdownRules.some((rule) => rule(s)));
    if (wasPaused) recover(s);
  }
}

/** Only work that was not yet handed in can be missing from a rebuilt worktree. */
function warnOfLostWork(s: State, id: string): void {
  const owner = s.teammates.find(({ task }) => task?.id === id && task.step === 'worked on');
  if (!owner) return;

  post(owner, 'error', 'runtime', 'now');
  interrupt(owner);
}

/** Guarantee 19. A model call is made again and counts in full. A write never runs twice. */
function recover(s: State): void {
  if (s.merge?.step === 'check' && needsJudging(s.merge.tasks))
    s.merge = { step: 'judge', tasks: s.merge.tasks };

  losePrograms(s);
  for (const agent of agentsOf(s).filter(isCalling)) {
    chargeLostCall(s, agent);
    modelEffectEnds(s, agent, { as: 'aborted' });
  }
  for (const call of s.calls) {
    loseHook(call);
    if (call.step === 'tool.run' && call.hasStarted && !isRepeatable(call)) call.step = 'error';
  }
}

function effectEnds(s: State, end: End): void {
  const [kind, subject] = end.effect.split(' ');
  const agent = agentsOf(s).find(({ name }) => name === subject);
  const call = s.calls.find(({ id }) => id === subject);

  if (kind.startsWith('model')) modelEffectEnds(s, agent as Agent, end);
  if (kind === 'agent.prompt') promptEnds(s, agent as Teammate, end.as);
  if (kind === 'agent.forward') forwardEnds(s, subject, end);
  if (kind.startsWith('tool')) toolEffectEnds(s, call as Call, end.as);
  if (kind.startsWith('lease')) leaseEffectEnds(s, taskOf(s, subject) as Task, end.as);
  if (kind.startsWith('merge') && !s.merge) run.finish(s);
  else if (kind.startsWith('merge') && s.merge?.request) requestEffectEnds(s, end.as);
  else if (kind.startsWith('merge')) mergeEffectEnds(s, end.as);
  if (kind === 'review.brief') briefEnds(s);
  if (kind === 'branch.create') s.hasBranch = true;
}

function effectsOf(s: State): string[] {
  return [
    ...(s.hasBranch ? [] : ['branch.create']),
    ...agentsOf(s)
      .filter((agent) => isCalling(agent) || isPrompted(agent))
      .map(({ turn, name, cut }) => `${turn} ${name}${cut ? ' cut short' : ''}`),
    ...[...s.calls, ...s.tasks]
      .filter(({ step }) => /^(tool|lease)\./.test(step))
      .map(({ step, id }) => `${step} ${id}`),
    ...mergeEffectsOf(s),
    ...(s.review?.step === 'brief' ? ['review.brief'] : []),
    ...(run.mayFinish(s) ? ['merge.land'] : []),
  ];
}

function runStateOf(s: State): string {
  if (s.outcome) return `finished ${s.outcome}`;
  if (s.pause) return `paused ${s.pause}`;
  if (s.ending) return 'closing';
  if (s.isReopening) return 'reopening';
  if (!s.hasBranch) return 'preparing';
  return run.isVerifying(s) ? 'verifying' : 'running';
}

function memberStateOf({ stopped, turn, task }: Agent & Partial<Teammate>): string {
  const state = stopped ? 'SHUTDOWN' : turn === 'over' && !task ? 'IDLE' : 'WORK';
  return task ? `${state} ${task.id}` : state;
}
