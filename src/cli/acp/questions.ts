import type {
  AgentContext,
  PermissionOptionKind,
  RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import {
  type Command,
  inspectTrust,
  type RequestStatus,
  type Run,
  trustProject,
} from '../../index.ts';
import { printable } from '../interactive/lines.ts';
import { promptFor } from '../interactive/requests.ts';
import { TRUST_ANSWERS, trustQuestion } from '../interactive/trust.ts';
import { verbatim } from './updates.ts';

/** All that a person decides reaches the editor as a permission request. */

export interface Question<Answer> {
  id: string;
  title: string;
  /** All that a yes would agree to. */
  body: string;
  choices: { name: string; kind: PermissionOptionKind; answer: Answer }[];
}

/** Undefined if the editor withdrew the question. */
export type Ask = <Answer>(question: Question<Answer>) => Promise<Answer | undefined>;

export function askerOf(client: AgentContext, sessionId: string): Ask {
  return async ({ id: toolCallId, title, body, choices }) => {
    const content = [{ type: 'content', content: { type: 'text', text: verbatim(body) } } as const];
    const toolCall = { toolCallId, title: printable(title), content };
    const options = choices.map(({ name, kind }, at) => ({
      optionId: `${at}`,
      name: printable(name),
      kind,
    }));

    await client.notify('session/update', {
      sessionId,
      update: { sessionUpdate: 'tool_call', ...toolCall },
    });
    const { outcome } = await client.request<RequestPermissionResponse>(
      'session/request_permission',
      {
        sessionId,
        toolCall,
        options,
      },
    );
    const chosen = choices.find(
      (_, at) => outcome.outcome === 'selected' && outcome.optionId === `${at}`,
    );

    const status = chosen?.kind.startsWith('allow') ? 'completed' : 'failed';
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
  return { ...prompt, choices };
}

export async function askForTrust(ask: Ask): Promise<void> {
  const { trusted, parts } = await inspectTrust();
  if (trusted) return;

  const isTrusted = await ask({
    id: 'trust',
    ...trustQuestion(parts),
    choices: [
      { name: TRUST_ANSWERS.without, kind: 'reject_once', answer: false },
      { name: TRUST_ANSWERS.always, kind: 'allow_always', answer: true },
    ],
  });
  if (isTrusted) await trustProject({ parts });
}
