/** An actor's address is its chart's name, then a colon and an id if there can be several. */
export type Address = string;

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
  lead: 'lead',
  member: (name: string) => (name === LEAD ? 'lead' : `teammate:${name}`),
  turn: (agent: string) => `turn:${agent}`,
  call: (agent: string, position: number) => `call:${agent}:${position}`,
  subagent: (agent: string) => `subagent:${agent}`,
  task: (id: string) => `task:${id}`,
  planGate: (task: string) => `plan-gate:${task}`,
  approval: (id: string) => `approval:${id}`,
  shutdown: (id: string) => `shutdown:${id}`,
};

export function chartOf(address: Address): string {
  const colon = address.indexOf(':');
  return colon < 0 ? address : address.slice(0, colon);
}

/**
 * Keys of the index. Every actor is listed under its chart, and under the tags of its active
 * states. Mail that is sent to a key goes to the first actor listed there.
 */
export const listed = {
  tagged: (tag: Tag) => `#${tag}`,
  chart: (name: string) => `#${name}`,
  tasksIn: (state: string) => `#task.${state}`,
  readyFor: (role: string | null, readOnly: boolean) =>
    `#ready:${readOnly ? 'read' : 'write'}:${role ?? ''}`,
  dependentsOf: (task: string) => `#after:${task}`,
  taskOf: (member: string) => `#task-of:${member}`,
  gateOf: (member: string) => `#gate-of:${member}`,
  named: (name: string) => `#name:${name.toLowerCase()}`,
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
  /** A turn in line for a model call. */
  | 'queued'
  /** A task whose work is being committed, and will be in line in a moment. */
  | 'submitting'
  /** A task in line for the merge queue. */
  | 'submitted'
  /** A plan that awaits the Lead's review. */
  | 'unreviewed'
  /** A plan gate that lets side effects through. */
  | 'open'
  /** A task whose owner may use the workspace. */
  | 'leased';
