import type { Settings } from '../../../machines/shared/settings.ts';

/** What the oracle keeps of a run: plain records, changed in place. */
export interface State {
  settings: Settings;
  /** Running time. */
  now: number;

  hasBranch: boolean;
  pause: string | null;
  ending: 'over' | 'stalled' | 'stopped' | null;
  outcome: string | null;
  secondChances: number;
  isReopening: boolean;
  /** How it had ended, until there is something new to do. */
  lastEnding: State['ending'];
  catchUpWaits: boolean;
  /** The user commits once. */
  hasCaughtUp: boolean;
  /** Turns caused by mail since the board changed or the user spoke. */
  sawALoop: boolean;
  spent: number;
  /** From this time on no model call starts, so that paid work can land before the timeout. */
  lastCallAt: number;
  /** By provider: set from when it throttles the team until it serves a call again. */
  throttledUntil: Record<string, number | undefined>;

  lead: Agent;
  leadFailed: boolean;
  leadGaveUp: boolean;
  leadWasAsked: boolean;
  teammates: Teammate[];
  subagents: Agent[];
  /** Each model call of an agent program waits in line like an agent of that name. */
  meteredCalls: Agent[];
  calls: Call[];
  deadLetters: number;

  tasks: Task[];
  /** In the order of their last submission. */
  submitted: Task[];
  /** Those that are handed in, or have a conflict to resolve. */
  line: Task[];
  isABatch?: boolean;
  merge: {
    step: 'build' | 'catchUp' | 'revert' | 'judge' | 'check' | 'land' | 'check tip' | 'recheck';
    /** What the user asked for: a catch-up, or the undoing of this task. */
    request?: 'catch-up' | Task;
    clashes?: boolean;
    tasks: Task[];
    isSecondLook?: boolean;
    isFromScratch?: boolean;
  } | null;
  largestBatch: number;
  /** Those that were in a check that timed out. */
  suspects: Task[];
  startsRed: boolean;
  /** Set in a batch, until its done files have been checked together. */
  needsRecheck?: boolean;
  tip: { check: string; isGreen: boolean; isFinal: boolean } | null;
  /** The check that failed when it last ran on the tip. */
  knownRed: string | null;
  /** When a stop gives checks up. */
  givesUpAt: number | null;
  hasGivenUp: boolean;

  review: { step: 'brief' | 'reading' | 'over'; wasReminded: boolean; reviewer?: Agent } | null;
  reviews: number;
  hasUnreviewedWork: boolean;

  approvals: Approval[];
  shutdowns: Shutdown[];
}

export interface Agent {
  name: string;
  provider: string;
  turn:
    | 'over'
    | 'wants the model'
    | 'model.call'
    | 'model.summarise'
    | 'agent.prompt'
    | 'agent.forward'
    | 'backs off'
    | 'acts';
  /** Why its model call or its prompt is being cut short. */
  cut: 'to stop' | 'to read' | 'to make its request' | 'in a loop' | null;
  backsOffUntil: number;
  waited: number;
  setbacks: number;
  hasReplied: boolean;
  mustCompact: boolean;
  /** The calls of its last reply, and how often in a row that very reply failed in all of them. */
  batch: Call[];
  isFull: boolean;
  /** A shortened conversation waits for its first reply. */
  isOnTrial: boolean;
  repeats: number;
  knowsItsWindow: boolean;

  unread: Letter[];
  read: Letter[];
  stopped: boolean;
  /** For a subagent, the call that it answers. */
  parent?: Call;
  program?: Program;
}

export interface Program {
  signsIn: boolean;
  prompts: number;
  breakdowns: number;
  /** The rest is of its present prompt. */
  mayWrite?: boolean;
  hasHeard?: boolean;
  /** The claim, plan or hand-in that waits for it to end. */
  request?: Call;
  running: Call[];
  hasFailure?: boolean;
  justAsked?: boolean;
  fault?: string;
}

export interface Teammate extends Agent {
  role: string;
  readOnly: boolean;
  requirePlan: boolean;
  planNext: boolean;
  task: Task | null;
  reminders: number;
  hasReportedIdle: boolean;
}

export interface Letter {
  type: string;
  from: string;
  content: string;
  wakes: 'now' | 'when all is still' | 'never';
}

export interface Call {
  id: string;
  name: string;
  // biome-ignore lint/suspicious/noExplicitAny: a model can write anything here.
  input: Record<string, any>;
  by: string;
  step: 'queued' | 'waits' | `tool.${string}` | 'needs a sandbox' | 'ok' | 'error';
  /** Whether a process has had the chance to run it. */
  hasStarted: boolean;
}

export interface Task {
  id: string;
  blockedBy: string[];
  role?: string;
  readOnly: boolean;
  wakesLead: boolean;
  /** Whether a model named a check for it, which the rules must allow each time. */
  hasModelsCheck: boolean;
  step:
    | 'unclaimed'
    | ('lease.open' | 'worked on' | 'lease.sync')
    | ('lease.commit' | 'submitted' | 'landing')
    | ('conflicted' | 'deferred')
    | 'lease.close'
    | ('completed' | 'unchanged' | 'undoing' | 'failed' | 'cancelled');
  /** What its last submission did to the files of a batch. */
  work?: string;
  /** It is resolving a conflict, and others wait for it or no longer do. */
  resolves?: 'first' | 'in a race';
  /** Where it goes once its lease is closed. */
  fate: 'unclaimed' | 'failed' | 'cancelled';
  owner: string;
  attempt: number;
  failedTries: number;
  retries: number;
  hasFailed?: boolean;
  replacedBy?: string[];
  spent: number;
  /** When its owner began the current try. */
  startedAt: number;
  gate: Gate | null;
}

export interface Gate {
  state: 'not_required' | 'required' | 'pending' | 'approved' | 'rejected';
  plans: number;
  reminders: number;
}

export interface Approval {
  id: string;
  state: 'pending' | 'granted' | 'used' | 'denied' | 'expired';
  /** The proposal, or the command that needs permission. */
  call: Call;
  deadline: number;
  spawned: number;
}

export interface Shutdown {
  id: string;
  state: 'pending' | 'approved' | 'rejected' | 'forced';
  teammate: Teammate;
  mayBeRejected: boolean;
  deadline: number;
}

export function newAgent(name: string): Agent {
  return {
    name,
    provider: '',
    turn: 'over',
    cut: null,
    backsOffUntil: 0,
    waited: 0,
    setbacks: 0,
    hasReplied: false,
    mustCompact: false,
    batch: [],
    isFull: false,
    isOnTrial: false,
    repeats: 0,
    knowsItsWindow: false,
    unread: [],
    read: [],
    stopped: false,
  };
}

export function newState(settings: Settings, startsRed: boolean): State {
  return {
    settings,
    now: 0,
    hasBranch: false,
    pause: null,
    ending: null,
    outcome: null,
    secondChances: 2,
    isReopening: false,
    lastEnding: null,
    catchUpWaits: false,
    hasCaughtUp: false,
    sawALoop: false,
    spent: 0,
    lastCallAt: Number.POSITIVE_INFINITY,
    throttledUntil: {},
    lead: newAgent('lead'),
    leadFailed: false,
    leadGaveUp: false,
    leadWasAsked: false,
    teammates: [],
    subagents: [],
    meteredCalls: [],
    calls: [],
    deadLetters: 0,
    tasks: [],
    submitted: [],
    line: [],
    merge: null,
    largestBatch: Number.POSITIVE_INFINITY,
    suspects: [],
    startsRed,
    tip: null,
    knownRed: null,
    givesUpAt: null,
    hasGivenUp: false,
    review: null,
    reviews: 0,
    hasUnreviewedWork: false,
    approvals: [],
    shutdowns: [],
  };
}

/** A rule that holds at all times. It returns whether it had to change something. */
export type Rule = (s: State) => boolean;

/** The rule that every item for which `test` holds gets `change`. */
export function whenever<Item>(
  items: (s: State) => Item[],
  test: (item: Item, s: State) => unknown,
  change: (item: Item, s: State) => void,
): Rule {
  return (s) => {
    const item = items(s).find((candidate) => test(candidate, s));
    if (item !== undefined) change(item, s);
    return item !== undefined;
  };
}

/** A tool answers true or false at once, or leaves its call waiting. */
export type Tool = (s: State, call: Call) => boolean | 'waits';

export const membersOf = (s: State) => [s.lead, ...s.teammates];
export const agentsOf = (s: State) => [...membersOf(s), ...s.subagents, ...s.meteredCalls];
export const teammateOf = (s: State, name: string) => s.teammates.find((one) => one.name === name);
export const taskOf = (s: State, id: string) => s.tasks.find((task) => task.id === id);

export const isRunning = (s: State) => s.hasBranch && !s.pause && !s.ending && !s.isReopening;
export const isInCharge = ({ by }: Call) => by === 'lead' || by === 'user';
export const isAnswered = ({ step }: Call) => step === 'ok' || step === 'error';
export const isCalling = ({ turn }: Agent) => turn.startsWith('model') || turn === 'agent.forward';
export const isPrompted = ({ turn }: Agent) => turn === 'agent.prompt';
export const hasUrgentMail = ({ unread }: Agent) => unread.some(({ wakes }) => wakes === 'now');
export const isOpen = (gate: Gate | null) =>
  ['not_required', 'approved'].includes(`${gate?.state}`);

export function isAskedToStop(s: State, teammate: Teammate): boolean {
  return s.shutdowns.some((one) => one.teammate === teammate && one.state === 'pending');
}

/** Answers an agent's call to a tool that waits, if it is still waiting. */
export function answer(agent: Agent | undefined, tool: string, ok: boolean): boolean {
  const call = agent?.batch.find(({ name, step }) => name === tool && step === 'waits');
  if (call) call.step = ok ? 'ok' : 'error';
  return call !== undefined;
}

export function post(to: Agent, type: string, from: string, wakes: Letter['wakes'], content = '') {
  if (!to.stopped) to.unread.push({ type, from, content, wakes });
}

/** Ends a turn from outside. Every call still gets a result, and a call in flight is paid for. */
export function stopTurn(agent: Agent): void {
  for (const call of agent.batch) if (!isAnswered(call)) call.step = 'error';

  if (isCalling(agent) || isPrompted(agent)) agent.cut = 'to stop';
  else Object.assign(agent, { turn: 'over', waited: 0, setbacks: 0 });
}

export function pause(s: State, reason: string): void {
  s.pause ??= reason;
}

export function leaveLine(s: State, task: Task): void {
  s.line = s.line.filter((one) => one !== task);
  task.resolves = undefined;
}
