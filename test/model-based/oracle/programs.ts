import type { End, ProgramChoice } from '../../../src/verify/surroundings/choice.ts';
import { mayChangeThings } from './approvals.ts';
import { startCall } from './calls.ts';
import { chargeLostCall, readMail, taskBudgetIsSpent } from './caps.ts';
import {
  type Agent,
  type Call,
  isAnswered,
  isCalling,
  isPrompted,
  isRunning,
  newAgent,
  type Program,
  pause,
  type Rule,
  type State,
  stopTurn,
  type Teammate,
  teammateOf,
  whenever,
} from './state.ts';
import { endTurn, failTurn } from './turns.ts';

/** Teammates that are agent programs. */

const WAITS_FOR_THE_END = ['claim_task', 'submit_plan', 'complete_task', 'fail_task'];
const ONLY_ASKED = ['bash', 'write_file'];
const BACKOFF_MS = 30_000;

const programsOf = (s: State) => s.teammates.filter(({ program }) => program);
const isServed = (agent: Agent) => isPrompted(agent) && !agent.cut;
const ownerOf = (s: State, { name }: Agent) => teammateOf(s, name) as Teammate;
const mayWrite = (s: State, { name, task }: Teammate) =>
  task?.step === 'worked on' && mayChangeThings(s, { by: name } as Call);

function callBy({ name: by }: Agent, id: string, name: string, input = {}): Call {
  return { id, name, input, by, step: 'waits', hasStarted: false };
}

function forget(s: State, call: Agent): void {
  s.meteredCalls = s.meteredCalls.filter((one) => one !== call);
}

/** Whatever it still waits for is refused or cut short. */
function cancelCalls(s: State, agent: Agent): void {
  for (const call of agent.batch) if (!isAnswered(call)) call.step = 'error';

  for (const call of s.meteredCalls.filter(({ name }) => name === agent.name)) {
    if (isCalling(call)) call.cut = 'to stop';
    else forget(s, call);
  }
}

export const startPrompt = whenever(
  programsOf,
  ({ turn }, s) => turn === 'wants the model' && isRunning(s),
  (teammate, s) => {
    const { signsIn, prompts, breakdowns } = teammate.program as Program;
    if (signsIn && prompts >= (s.settings.maxTurns ?? 0)) return pause(s, 'turns');

    readMail(teammate);
    Object.assign(teammate, { turn: 'agent.prompt', batch: [], repeats: 0 });
    teammate.program = {
      signsIn,
      prompts: prompts + 1,
      breakdowns,
      running: [],
      mayWrite: mayWrite(s, teammate),
    };
  },
);

export const programRules: Rule[] = [
  whenever(
    programsOf,
    (one, s) => isServed(one) && one.program?.mayWrite && !mayWrite(s, one),
    (one) => Object.assign(one, { cut: 'to read' }),
  ),
  whenever(
    (s) => s.meteredCalls,
    (call, s) => s.pause && !isCalling(call) && isServed(ownerOf(s, call)),
    (call, s) => Object.assign(ownerOf(s, call), { cut: 'to read' }),
  ),
  whenever(
    programsOf,
    (one, s) =>
      one.cut &&
      (!one.batch.every(isAnswered) ||
        s.meteredCalls.some(({ name, cut }) => name === one.name && !cut)),
    (one, s) => cancelCalls(s, one),
  ),
  // It runs what it was allowed to by itself.
  whenever(
    (s) => programsOf(s).flatMap(({ batch }) => batch),
    ({ name, step }) => ONLY_ASKED.includes(name) && step === 'tool.run',
    (call) => Object.assign(call, { step: 'ok' }),
  ),
];

function asksTheModel(s: State, agent: Teammate, program: Program): void {
  const isDone = !program.hasFailure && [...program.running, ...agent.batch].every(isAnswered);

  if (program.request && isDone) agent.cut = 'to make its request';
  else if (taskBudgetIsSpent(s, agent)) agent.cut = 'to read';
  else s.meteredCalls.push({ ...newAgent(agent.name), turn: 'wants the model' });
  program.hasFailure = false;
}

function callsATool(s: State, agent: Teammate, program: Program, call: Call): void {
  if (agent.cut) {
    if (ONLY_ASKED.includes(call.name)) s.calls.push({ ...call, step: 'error' });
  } else if (WAITS_FOR_THE_END.includes(call.name)) {
    s.calls.push({ ...call, step: 'ok' });
    program.request = { ...call, step: 'queued' };
  } else {
    s.calls.push(call);
    agent.batch.push(call);
    program.justAsked = call.name === 'send_message';
    startCall(s, call);
  }
}

export function programActs(s: State, { agent: name, deed }: ProgramChoice): void {
  const agent = teammateOf(s, name) as Teammate;
  const program = agent.program as Program;

  if (deed.kind === 'hear') {
    program.hasHeard = true;
  } else if (deed.kind === 'ask the model') {
    if (!agent.cut) asksTheModel(s, agent, program);
  } else if (deed.kind === 'call') {
    callsATool(s, agent, program, callBy(agent, deed.use.id ?? '', deed.use.name, deed.use.input));
  } else if (deed.kind === 'begin') {
    const call = callBy(agent, deed.id, 'its own tool');
    program.running.push(call);
    s.calls.push(call);
  } else {
    const call = program.running.find(({ id }) => id === deed.id) as Call;
    call.step = deed.kind === 'fail' ? 'error' : 'ok';
    program.hasFailure ||= deed.kind === 'fail';
    program.justAsked = false;
    // In the scenarios, all of its own calls are the same.
    if (++agent.repeats >= 10) agent.cut ??= 'in a loop';
  }
}

export function forwardEnds(s: State, name: string, { as, retryAfterMs = 0 }: End): void {
  const call = s.meteredCalls.find((one) => one.name === name && isCalling(one)) as Agent;
  forget(s, call);

  if (as === 'broken at its end') chargeLostCall(s, call);
  if (call.cut) return;

  (ownerOf(s, call).program as Program).fault = as === 'broken at its end' ? 'transient' : as;
  if (as === 'throttled') s.throttledUntil[call.provider] = s.now + retryAfterMs;
}

function makeRequest(agent: Agent, program: Program): void {
  Object.assign(agent, { turn: 'acts', batch: [program.request], waited: 0 });
  program.breakdowns = 0;
}

/** How a prompt ends that nobody cut short. */
function judgeEnd(
  s: State,
  agent: Teammate,
  program: Program,
  brokeDown: boolean,
  wasBusy: boolean,
) {
  const { request, fault = '', hasHeard } = program;

  if (request && !wasBusy) return makeRequest(agent, program);
  if (['throttled', 'transient'].includes(fault)) {
    agent.waited += BACKOFF_MS;
    if (agent.waited > s.settings.maxWaitMs) {
      agent.waited = 0;
      pause(s, 'outage');
    } else {
      Object.assign(agent, { turn: 'backs off', backsOffUntil: s.now + BACKOFF_MS });
    }
    return;
  }
  if (['account', 'invalid'].includes(fault)) return pause(s, 'account');

  if (!brokeDown) {
    if (request) makeRequest(agent, program);
    else endTurn(s, agent, program.justAsked === true);
    agent.waited = 0;
    program.breakdowns = 0;
  } else if (['overflow', 'refused'].includes(fault) || program.breakdowns === 2) {
    program.breakdowns = 0;
    failTurn(s, agent);
  } else if (hasHeard) {
    program.breakdowns += 1;
  } else {
    pause(s, 'blocked');
  }
}

export function promptEnds(s: State, agent: Teammate, as: End['as']): void {
  const { cut } = agent;
  const program = agent.program as Program;
  const unknown = program.running.filter((call) => !isAnswered(call));

  for (const call of unknown) call.step = 'error';
  cancelCalls(s, agent);
  Object.assign(agent, { turn: 'wants the model', cut: null });

  if (cut === 'to stop') {
    stopTurn(agent);
  } else if (cut === 'to make its request') {
    makeRequest(agent, program);
  } else if (cut === 'in a loop') {
    s.sawALoop = true;
    failTurn(s, agent);
  } else if (!cut && as !== 'aborted') {
    judgeEnd(s, agent, program, as !== undefined, unknown.length > 0);
  }
}

/** No program outlives a crash, and a call that it had in flight counts in full. */
export function losePrograms(s: State): void {
  for (const agent of programsOf(s).filter(isPrompted)) promptEnds(s, agent, 'aborted');
  for (const call of s.meteredCalls.splice(0)) chargeLostCall(s, call);
}
