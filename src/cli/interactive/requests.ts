import {
  awaitsTheUser,
  type Command,
  headline,
  type RequestStatus,
  type Settings,
  type Status,
} from '../../index.ts';
import { questionText } from '../output/question.ts';
import { money } from '../output/text.ts';
import type { Choice, Prompt } from './prompt.ts';

/** More than these would push the terms off the screen. `/tasks` lists them all. */
const TASKS_IN_A_PROPOSAL = 20;

export interface Answering {
  act(command: Command): void;
  /** Begins a line for the user to finish. */
  draft(text: string): void;
}

export function openRequests({ approvals }: Pick<Status, 'approvals'>): RequestStatus[] {
  return approvals.filter(awaitsTheUser);
}

/** What a yes to a team also means: the work, the models, the commands that will run, the cap. */
function termsOf(
  proposal: Extract<RequestStatus, { kind: 'team' }>,
  { tasks, cost_usd }: Status,
  { model, check, setup, detected, budget }: Settings,
): string {
  const open = tasks.filter(({ state }) => state === 'pending' || state === 'blocked');
  const unlisted = open.length - TASKS_IN_A_PROPOSAL;
  const taskLines = open.slice(0, TASKS_IN_A_PROPOSAL).map(({ id, subject, blocked_by }) => {
    const after = blocked_by.length > 0 ? ` (after ${headline(blocked_by.join(', '), 60)})` : '';
    return `  ${id}: ${headline(subject)}${after}`;
  });

  const standing = (kind: 'setup' | 'check') => {
    if (!proposal[kind]) return '';
    return detected?.[kind] ? ' that this replaces' : ' that stands instead';
  };

  const lines = [
    setup && `Set-up${standing('setup')}: ${setup.command}`,
    check && `Check${standing('check')}: ${check}`,
    !check && !proposal.check && 'Check: none, so the result will be unverified',
    `Model: ${model}, unless a member or its role names one`,
    `Cap for the run: ${money(budget)}, of which ${money(cost_usd)} is spent`,
    open.length > 0 && 'Tasks:',
    ...taskLines,
    unlisted > 0 && `  and ${unlisted} more; /tasks lists them`,
  ];
  return lines.filter(Boolean).join('\n');
}

/** The approval chart also grants the waiting requests that offer the same rule. */
function allowing(rule: string, id: string, status: Status, act: Answering['act']): Choice {
  const alike = openRequests(status).filter(
    (other) => other.id !== id && other.kind === 'permission' && other.rule === rule,
  );
  const also = alike.length > 0 ? `, which settles ${alike.length} more` : '';

  return {
    label: `Yes, and allow ${rule} for this run${also}`,
    choose: () => act({ command: 'approve', id, always: true }),
  };
}

export function promptFor(
  request: RequestStatus,
  status: Status,
  settings: Settings,
  { act, draft }: Answering,
): Prompt {
  const { id, from } = request;
  const task = status.members.find(({ name }) => name === from)?.task;
  const title = `${from} asks (${id}${task ? `, for ${task}` : ''})`;
  const question = `For ${questionText(request)}`;

  const yes = (label: string): Choice => ({
    label,
    choose: () => act({ command: 'approve', id }),
  });
  const no: Choice = { label: 'No', choose: () => act({ command: 'deny', id }) };
  const reviewed: Choice = {
    label: 'Yes, and have a reviewer read the result',
    choose() {
      act({ command: 'review' });
      act({ command: 'approve', id });
    },
  };
  const explain: Choice = { label: 'No, and say why', choose: () => draft(`/deny ${id} `) };

  switch (request.kind) {
    case 'team':
      return {
        id,
        title,
        body: `${question}\n${termsOf(request, status, settings)}`,
        choices: [yes('Yes, start this team'), no, ...(settings.review ? [] : [reviewed])],
        hint: 'or type what to change',
      };
    case 'plan':
      return { id, title, body: question, choices: [yes('Yes, go ahead'), explain] };
    case 'permission': {
      // What the runtime asks for is a host, and a yes to that is always a rule.
      if (from === 'runtime')
        return { id, title, body: question, choices: [yes('Yes, for this run'), no] };

      const always = request.rule ? [allowing(request.rule, id, status, act)] : [];
      return { id, title, body: question, choices: [yes('Yes, once'), ...always, no, explain] };
    }
  }
}
