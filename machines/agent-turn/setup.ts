import { setup } from 'xstate';
import { at } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import {
  type Directive,
  keep,
  outbox,
  publish,
  record,
  send,
  spawn,
  startOnce,
} from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { readMail } from '../turn/mail.ts';
import { DEFAULT_MAX_TOKENS } from '../turn/next-call.ts';
import { STOP_AT } from '../turn/progress.ts';
import type { TurnInput } from '../turn/types.ts';
import { TASK_BUDGET_SPENT } from '../turn/wording.ts';
import type { AgentTurnContext, AgentTurnEvent, Prompt, Step } from './types.ts';
import * as wording from './wording.ts';

/** A program that reports calls and no results must not make the snapshot grow. */
const MOST_RUNNING = 20;

export const NO_PROMPT: Prompt = {
  texts: 0,
  mayWrite: false,
  open: [],
  running: [],
  longest: { mostPrompt: 0, fault: null },
  last: { digest: '', repeats: 0 },
  hasFailure: false,
  justAsked: false,
};

export function withPrompt({ prompt }: AgentTurnContext, changes: Partial<Prompt>) {
  return { prompt: { ...prompt, ...changes } };
}

export function withCall({ last }: Prompt, digest: string): Prompt['last'] {
  return { digest, repeats: digest && digest === last.digest ? last.repeats + 1 : 0 };
}

/** Adds to the next prompt. */
export function tell({ context, event }: Step, text: string): Directive[] {
  return [
    record(context, { kind: 'text', text }),
    keep('unheard', [...event.facts.unheard, text], context.member),
  ];
}

function textsToSend({ facts: { unheard, mail } }: AgentTurnEvent): string[] {
  const texts = [...unheard, ...mail.map(({ text }) => text)];
  return texts.length > 0 ? texts : [wording.GO_ON];
}

export const agentTurnSetup = setup({
  types: {
    input: {} as TurnInput,
    context: {} as AgentTurnContext,
    events: {} as AgentTurnEvent,
    emitted: {} as Directive,
  },

  guards: {
    runIsGoing: ({ event }) => event.facts.runIsGoing,
    taskBudgetIsSpent: ({ event }) => (event.facts.taskBudgetLeft ?? Infinity) <= 0,
    turnsAreUsedUp: ({ context, event }) => context.prompts >= (event.facts.maxTurns ?? Infinity),
    lostTheRightToWrite: ({ context, event }) => context.prompt.mayWrite && !event.facts.mayWrite,
    keepsLooping: ({ context }) => context.prompt.last.repeats + 1 >= STOP_AT,

    aToolWasRunning: ({ context }) => context.prompt.running.length > 0,
    itsToolsEndedWell: ({ context: { prompt } }) =>
      prompt.running.length + prompt.open.length === 0 && !prompt.hasFailure,

    isItsLongestCall: ({ context }, { mostPrompt }: Signal<'CALL_MODEL' | 'CALL_ENDED'>) =>
      mostPrompt >= context.prompt.longest.mostPrompt,
  },

  actions: {
    append: outbox((step, { text }: Signal<'TELL'>) => tell(step, text)),
    restart: outbox(({ context }, { text }: Signal<'RESTART'>) => [
      record(context, { kind: 'restart', text }),
      keep('unheard', [text], context.member),
    ]),
    forgetSession: assign({ session: null }),

    startProgram: outbox(({ context: { agent, profile, model, session }, event }) => {
      const { mail, place, mayWrite, maxTurns } = event.facts;
      const texts = textsToSend(event);
      const work = { agent, profile, model, session, texts: texts.length, place, mayWrite };

      return [
        ...readMail(agent, mail),
        keep('unheard', texts, agent),
        ...(maxTurns === null ? [] : [send(at.limiter, { type: 'UNMETERED' })]),
        startOnce({ kind: 'agent.prompt', ...work }),
      ];
    }),
    notePrompt: assign(({ context, event }) => ({
      prompt: {
        ...NO_PROMPT,
        texts: textsToSend(event).length,
        mayWrite: event.facts.mayWrite,
        // A refused claim or hand-in ends a prompt, so a loop of those spans several.
        ...(event.facts.mail.length === 0 && { last: context.prompt.last }),
      },
      prompts: context.prompts + (event.facts.maxTurns === null ? 0 : 1),
      hasWorked: context.hasWorked && event.facts.mail.length === 0,
    })),
    dropHeardTexts: outbox(({ context, event }) =>
      keep('unheard', event.facts.unheard.slice(context.prompt.texts), context.member),
    ),
    noteSession: assign(({ context }, { session }: Signal<'HEARD'>) => ({
      session,
      ...withPrompt(context, { texts: 0 }),
    })),
    endProgram: outbox(() => ({ type: 'abort' })),

    show: outbox(({ context, event }, { entries, began }: Signal<'REPORTED'>) => {
      const about = { from: context.member, task: event.facts.task ?? undefined };
      const progress = began && { ...about, tool: began.tool, summary: began.summary };

      return [
        ...entries.map((entry) => record(context, entry)),
        ...(progress ? [publish({ type: 'task_progress', ...progress })] : []),
      ];
    }),
    noteReport: assign(({ context }, { began, ended }: Signal<'REPORTED'>) => {
      const { running } = context.prompt;

      return {
        ...((began ?? ended) && { hasWorked: true, hasCalledTools: true }),
        ...withPrompt(context, {
          running: [...running, ...(began ? [began] : [])]
            .filter(({ id }) => id !== ended?.id)
            .slice(-MOST_RUNNING),
          ...(ended && { last: withCall(context.prompt, ended.digest), justAsked: false }),
          ...(ended?.isError && { hasFailure: true }),
        }),
      };
    }),

    meter: outbox(({ context: { member, team }, event }, asked: Signal<'CALL_MODEL'>) => {
      const { model, mostPrompt, caller } = asked;
      const most = Math.min(DEFAULT_MAX_TOKENS, event.facts.maxOutput);
      const maxTokens = Math.min(asked.maxTokens ?? most, most);
      const call = { request: caller.call, member, team, model, mostPrompt, maxTokens };

      return spawn(at.meteredCall(member, event.facts.freePosition), call);
    }),
    forgetFailure: assign(({ context }) => withPrompt(context, { hasFailure: false })),
    noteLongestCall: assign(({ context }, { mostPrompt, fault }: Signal<'CALL_ENDED'>) =>
      withPrompt(context, { longest: { mostPrompt, fault } }),
    ),

    forgetRepeats: assign(({ context }) => withPrompt(context, { last: NO_PROMPT.last })),

    showUnknownOutcomes: outbox(({ context }) =>
      context.prompt.running.map(({ id }) =>
        record(context, { kind: 'result', call: id, text: wording.OUTCOME_UNKNOWN, isError: true }),
      ),
    ),
    // A prompt that was not heard is simply given again.
    tellWhatIsUnknown: outbox((step) =>
      step.context.prompt.texts === 0 ? tell(step, wording.cutShort(step.context)) : [],
    ),
    pauseAtCap: outbox(({ context }) =>
      send(at.run, { type: 'PAUSE', reason: 'turns', message: wording.outOfTurns(context) }),
    ),

    reportEnd: outbox(({ context }, { text }: Signal<'PROMPTED'>) => {
      const { owner, prompt, hasCalledTools } = context;
      return send(owner, { type: 'TURN_ENDED', text, justAsked: prompt.justAsked, hasCalledTools });
    }),
    reportLoop: outbox(({ context }) => [
      send(at.run, { type: 'LOOPED' }),
      send(context.owner, { type: 'TURN_FAILED', reason: wording.LOOPED }),
    ]),
    reportSpentBudget: outbox(({ context }) =>
      send(context.owner, { type: 'TURN_FAILED', reason: TASK_BUDGET_SPENT }),
    ),
    reportStop: outbox(({ context }) => send(context.owner, { type: 'TURN_STOPPED' })),
  },
});
