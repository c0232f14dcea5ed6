import type { Charts, TopState } from './charts.ts';

/** An actor's address is its chart's name, then a colon and an id if there can be several. */
export type Address = string;

declare const chart: unique symbol;

/** An address or an index key that is known to lead to an actor of this chart. */
export type AddressOf<Name> = Address & { readonly [chart]?: Name };

export const LEAD = 'lead';
export const USER = 'user';
export const RUNTIME = 'runtime';

/** Where answers go when a person or a program asked, and not an actor. */
export const OUTSIDE = 'outside';

export const at = {
  run: 'run',
  limiter: 'limiter',
  board: 'board',
  team: 'team',
  mergeQueue: 'merge-queue',
  finalReview: 'final-review',
  lead: 'lead',
  member: (name: string) => (name === LEAD ? 'lead' : `teammate:${name}`),
  teammate: (name: string): AddressOf<'teammate'> => `teammate:${name}`,
  turn: (agent: string): AddressOf<'turn'> => `turn:${agent}`,
  agentTurn: (member: string): AddressOf<'agent-turn'> => `agent-turn:${member}`,
  meteredCall: (member: string, position: number): AddressOf<'metered-call'> =>
    `metered-call:${member}:${position}`,
  call: (agent: string, position: number): AddressOf<'call'> => `call:${agent}:${position}`,
  subagent: (agent: string): AddressOf<'subagent'> => `subagent:${agent}`,
  task: (id: string): AddressOf<'task'> => `task:${id}`,
  planGate: (task: string): AddressOf<'plan-gate'> => `plan-gate:${task}`,
  approval: (id: string): AddressOf<'approval'> => `approval:${id}`,
  shutdown: (id: string): AddressOf<'shutdown'> => `shutdown:${id}`,
};

export function chartOf(address: Address): string {
  const colon = address.indexOf(':');
  return colon < 0 ? address : address.slice(0, colon);
}

/** Each key is made once. Every step looks these up, and a new string has to be hashed first. */
function prefixed<Name extends string>(prefix: string): (name: Name) => string {
  const keys = new Map<Name, string>();
  return (name) => keys.get(name) ?? (keys.set(name, prefix + name).get(name) as string);
}

/**
 * Keys of the index. Every actor is listed under its chart, and under the tags of its active
 * states. Mail that is sent to a key goes to the first actor listed there.
 */
export const listed = {
  tagged: prefixed<Tag>('#'),
  chart: prefixed<string>('#'),
  tasksIn: prefixed<TopState<Charts['task']['value']>>('#task.'),
  readyFor: (role: string | null, readOnly: boolean): AddressOf<'task'> =>
    `#ready:${readOnly ? 'read' : 'write'}:${role ?? ''}`,
  /** Tasks on their way to the branch: first those that resolve a conflict, then by hand-in. */
  line: '#line',
  /** Those of the line that wait, or that others may have to wait for. */
  contending: '#contending',
  dependentsOf: (task: string) => `#after:${task}`,
  taskOf: (member: string): AddressOf<'task'> => `#task-of:${member}`,
  gateOf: (member: string): AddressOf<'plan-gate'> => `#gate-of:${member}`,
  meteredCallsOf: (member: string) => `#metered-for:${member}`,
  named: (name: string): AddressOf<'teammate'> => `#name:${name.toLowerCase()}`,
  request: (id: string) => `#request:${id}`,
  proposals: '#proposals',
  hostRequests: '#host-requests',
};

export type Tag =
  /** Will change by itself, or waits for a person. While anything moves, the run is not over. */
  | 'moving'
  /** Waits for a person's decision, or for a setting that only a person can change. */
  | 'asking'
  /** A teammate that has not stopped. */
  | 'present'
  /** A teammate that has just run out of work. */
  | 'looking'
  /** A teammate that has reported idle. */
  | 'resting'
  /** A teammate that owns a task and waits for an answer. */
  | 'listening'
  /** A turn, or an agent program's call, in line for the model. */
  | 'queued'
  /** Hears SETTLED for as long as it has this tag. */
  | 'watching'
  /** A task whose work is being committed, and will be in line in a moment. */
  | 'submitting'
  /** A task in line for the merge queue. */
  | 'submitted'
  /** A task whose worktree is rebuilt from saved work if it is lost. */
  | 'restorable'
  /** A plan that awaits the Lead's review. */
  | 'unreviewed'
  /** A plan gate that lets side effects through. */
  | 'open'
  /** A task whose owner may use the workspace. */
  | 'leased';
