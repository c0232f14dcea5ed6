import * as z from 'zod';
import { type Answer, call, complete, type Part } from './answer.ts';
import { summaryOf } from './scene.ts';
import type { Responder, ScriptedRequest } from './server.ts';

/** Gives no answer to leave the request to the next script in line. */
export type Improviser = (
  request: ScriptedRequest,
) => Answer | undefined | Promise<Answer | undefined>;

/** A function of the request, or one line for each step. A line of several parts is a list. */
export type Script = Improviser | (Answer | Improviser | undefined)[];

export interface ScriptedMember {
  name: string;
  role?: string;
  read_only?: boolean;
  require_plan?: boolean;
  fresh_context?: boolean;
  model?: string;
  /** For `spawn_teammate`. */
  prompt?: string;
  task_id?: string;
  /** Is asked before the script of the member's task. */
  script?: Script;
}

export interface ScriptedTask {
  subject?: string;
  description?: string;
  blocked_by?: string[];
  role?: string;
  read_only?: boolean;
  check?: string;
  wake_lead?: boolean;
  size?: number;
  may_change?: string[];
  /** Played by whoever holds the task, from step 0 at each attempt. By default it completes it. */
  script?: Script;
}

export interface TeamScript {
  members?: (string | ScriptedMember)[];
  tasks?: Record<string, ScriptedTask>;
  /** Further fields of `propose_team`. */
  proposal?: { rationale?: string; budget_usd?: number; setup?: string; check?: string };
  /** The Lead's lines before it plans. */
  study?: (Answer | Improviser)[];
  /** The Lead, once it has created the tasks and spawned the members. Its steps count from then. */
  lead?: Script;
  subagent?: Script;
  /** The reviewer of `--review`. By default it has no objection. */
  reviewer?: Script;
  /** Answers requests for a summary. By default, scripts go on at the step where they were. */
  summary?: Script;
}

const NO_OBJECTION = call('submit_review', {
  result: 'The goal is met.',
  findings: [],
  goal_is_met: true,
  special_cases_tests: false,
});

/**
 * Plays the model for a whole team. Each answer follows from its request alone, so a script holds
 * through retries, crashes and any order of calls.
 *
 * @example
 * scriptedTeam({ members: ['ann'], tasks: { a: { script: [write('a.txt', 'a'), complete()] } } })
 */
export function scriptedTeam(team: TeamScript): Responder {
  const members = (team.members ?? []).map((member) =>
    typeof member === 'string' ? { name: member } : member,
  );
  const opening = [...(team.study ?? []), ...planningLines(team, members)];

  const asLead = async (request: ScriptedRequest) =>
    (await play(opening, request)) ??
    (await play(team.lead, { ...request, step: request.step - opening.length })) ??
    'Nothing to add.';

  const asTeammate = async (request: ScriptedRequest) => {
    const member = members.find(({ name }) => name === request.who);
    const task = request.task === undefined ? undefined : team.tasks?.[request.task];

    return (
      (await play(member?.script, request)) ??
      (await play(task && (task.script ?? [complete()]), request)) ??
      agreeToShutDown(request) ??
      'Nothing to add.'
    );
  };

  return async (request) => {
    if (request.wantsSummary) return (await play(team.summary, request)) ?? summaryOf(request);
    if (request.who === 'subagent') return (await play(team.subagent, request)) ?? 'Nothing found.';
    if (request.who === 'lead.review') {
      return (await play(team.reviewer, request)) ?? NO_OBJECTION;
    }
    return request.who === 'lead' ? asLead(request) : asTeammate(request);
  };
}

/**
 * Gives each answer once, and the last from then on. It is the one helper with a memory, for
 * faults: a retry sends the same request again, and a plain line would fail it for ever.
 *
 * @example
 * const script = [inTurn({ status: 529 }, complete())];
 */
export function inTurn(...lines: (Answer | Improviser)[]): Improviser {
  let asked = 0;
  return (request) => speak(lines[Math.min(asked++, lines.length - 1)], request);
}

async function play(script: Script | undefined, request: ScriptedRequest) {
  return speak(Array.isArray(script) ? script[request.step] : script, request);
}

function speak(line: Answer | Improviser | undefined, request: ScriptedRequest) {
  return typeof line === 'function' ? line(request) : line;
}

function planningLines(team: TeamScript, members: ScriptedMember[]): (Answer | Improviser)[] {
  const tasks = Object.entries(team.tasks ?? {}).map(([id, { script, ...fields }]) => ({
    id,
    subject: `Task ${id}`,
    description: `Carry out task ${id}.`,
    ...fields,
  }));
  const board = tasks.length > 0 ? [call('create_tasks', { tasks })] : [];
  if (members.length === 0) return board;

  const proposal = call('propose_team', {
    members: members.map(({ script, prompt, task_id, ...fields }) => ({
      role: 'developer',
      ...fields,
    })),
    rationale: 'These parts can be worked on side by side.',
    ...team.proposal,
  });
  return [[...board, proposal], (request) => spawn(members, request)];
}

function spawn(members: ScriptedMember[], { last, heard }: ScriptedRequest): Answer {
  const refusal = last.find(({ failed }) => failed);
  if (refusal) return `The team cannot start: ${refusal.text}`;

  // After a compaction the proposal's result comes as text.
  const granted = last.at(-1)?.text ?? /\{[^{}]*"approval_id"[^{}]*\}/.exec(heard)?.[0] ?? '';
  const { approval_id } = z.object({ approval_id: z.string() }).parse(JSON.parse(granted));

  return members.map(({ name, task_id, prompt = 'Take ready tasks from the board.' }) =>
    call('spawn_teammate', { approval_id, name, prompt, task_id }),
  );
}

function agreeToShutDown({ mail }: ScriptedRequest): Part | undefined {
  const asked = mail.find(({ type }) => type === 'shutdown_request');
  return asked && call('respond_shutdown', { request_id: asked.request, approve: true });
}
