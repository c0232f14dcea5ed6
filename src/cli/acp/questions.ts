import { randomUUID } from 'node:crypto';
import type {
  AgentContext,
  PermissionOptionKind,
  RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import {
  type Command,
  headline,
  inspectTrust,
  type RequestStatus,
  type Run,
  revealed,
  trustProject,
} from '../../index.ts';
import { promptFor } from '../interactive/requests.ts';
import { TRUST_ANSWERS, trustQuestion } from '../interactive/trust.ts';
import { verbatim } from './updates.ts';

/** All that a person decides reaches the editor as a permission request. */

export interface Question<Answer> {
  title: string;
  /** All that a yes would agree to. */
  body: string;
  choices: { name: string; kind: PermissionOptionKind; answer: Answer }[];
}

/** The reason with which to withdraw a question that was answered elsewhere. */
export const DECIDED = 'decided';

/** Undefined if the editor withdrew the question, or `withdrawn` did. */
export type Ask = <Answer>(
  question: Question<Answer>,
  withdrawn: AbortSignal,
) => Promise<Answer | undefined>;

export function askerOf(client: AgentContext, sessionId: string): Ask {
  return async ({ title, body, choices }, withdrawn) => {
    const toolCallId = randomUUID();
    const content = [
      { type: 'content', content: { type: 'text', text: verbatim(revealed(body)) } } as const,
    ];
    // With no kind, a client guesses one from the title, and may grant what looks like a read.
    const toolCall = { toolCallId, kind: 'other', title: revealed(title), content } as const;
    const options = choices.map(({ name, kind }, at) => ({
      optionId: `${at}`,
      name: revealed(name),
      kind,
    }));

    await client.notify('session/update', {
      sessionId,
      update: { sessionUpdate: 'tool_call', ...toolCall },
    });
    const chosen = await client
      .request<RequestPermissionResponse>(
        'session/request_permission',
        { sessionId, toolCall, options },
        { cancellationSignal: withdrawn, stopWaitingOnCancel: true },
      )
      .then(({ outcome }) =>
        choices.find((_, at) => outcome.outcome === 'selected' && outcome.optionId === `${at}`),
      )
      .catch((error) => (withdrawn.aborted ? undefined : Promise.reject(error)));

    const isSettled = chosen?.kind.startsWith('allow') || withdrawn.reason === DECIDED;
    const status = isSettled ? 'completed' : 'failed';
    await client.notify('session/update', {
      sessionId,
      update: { sessionUpdate: 'tool_call_update', toolCallId, status },
    });
    return chosen?.answer;
  };
}

function kindOf(decision: Command | undefined): PermissionOptionKind {
  if (decision?.command !== 'approve') return 'reject_once';
  return decision.always ? 'allow_always' : 'allow_once';
}

/** The terminal's prompt, but for the choices that need typing. Each answer is a list of commands. */
export function questionOf(request: RequestStatus, run: Run): Question<Command[]> {
  const chosen: Command[] = [];
  const answering = { act: (command: Command) => void chosen.push(command), draft() {} };
  const prompt = promptFor(request, run.status(), run.settings, answering);

  const choices = prompt.choices.flatMap(({ label, choose }) => {
    choose();
    const answer = chosen.splice(0);
    return answer.length > 0 ? { name: label, kind: kindOf(answer.at(-1)), answer } : [];
  });
  // The terminal's only no to a plan goes on to ask why.
  if (!choices.some(({ kind }) => kind === 'reject_once')) {
    choices.push({
      name: 'No',
      kind: 'reject_once',
      answer: [{ command: 'deny', id: request.id }],
    });
  }

  // Some clients show only the title while they ask.
  return { title: `${prompt.title}: ${headline(prompt.body)}`, body: prompt.body, choices };
}

export async function askForTrust(ask: Ask, withdrawn: AbortSignal): Promise<void> {
  const { trusted, parts } = await inspectTrust();
  if (trusted) return;

  const question: Question<boolean> = {
    ...trustQuestion(parts),
    choices: [
      { name: TRUST_ANSWERS.without, kind: 'reject_once', answer: false },
      { name: TRUST_ANSWERS.always, kind: 'allow_always', answer: true },
    ],
  };
  if (await ask(question, withdrawn)) await trustProject({ parts });
}
