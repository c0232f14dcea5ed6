import { and, or, withEvent } from '../shared/with-event.ts';
import { actingSetup } from './acting.ts';
import { NO_BATCH } from './batch.ts';
import { NO_WAITS } from './cache-lifetime.ts';
import { DEFAULT_MAX_TOKENS } from './next-call.ts';
import { NO_LOOP } from './progress.ts';
import { NOTHING_RESENT } from './resending.ts';
import { NOTHING_COUNTED } from './window.ts';
import type { Trouble } from './wording.ts';

/** The conversation stays whole, and the call is made again after a resume. */
function pauseFor<const Reason extends Trouble>(reason: Reason) {
  return [withEvent('pauseRun', reason), 'markBlocked', 'endTrial', 'forgetTrouble'] as const;
}

export const turnMachine = actingSetup.createMachine({
  id: 'turn',
  description:
    'The agent loop: call the model, run its tool calls, and repeat. The Lead, teammates and subagents share it.',
  context: ({ input }) => ({
    ...input,
    tokens: 0,
    freshBytes: 0,
    counted: NOTHING_COUNTED,
    whole: null,
    waits: NO_WAITS,
    resending: NOTHING_RESENT,
    maxTokens: DEFAULT_MAX_TOKENS,
    reservation: null,
    mustCompact: false,
    setbacks: 0,
    backoffMs: 0,
    waitedMs: 0,
    batch: NO_BATCH,
    justAsked: false,
    hasWorked: false,
    ...NO_LOOP,
    isBlocked: false,
    hasCalledTools: false,
    subagents: 0,
  }),
  initial: 'resting',

  on: {
    TELL: {
      actions: [
        withEvent('append'),
        withEvent('countBytes'),
        withEvent('noteNeed'),
        'forgetRepeats',
      ],
    },
    RESUMED: {
      description:
        'A call that was refused may work after a resume, so it is tried again unchanged.',
      actions: ['endTrial', 'forgetLimits'],
    },
    STOP: { target: '.resting', actions: ['forgetTrouble', 'reportStop'] },
  },

  states: {
    resting: {
      description:
        'No model call is wanted. Tool results that are not yet sent go out with the next one.',
      on: {
        WAKE: 'queued',
        RESTART: { actions: [withEvent('restart'), withEvent('resetLength')] },
        CLOSE: 'closed',
      },
    },

    queued: {
      description:
        'Waits for the limiter to grant a model call. Unread mail is added as the call starts.',
      tags: 'queued',
      always: [
        {
          guard: 'taskBudgetIsSpent',
          target: 'resting',
          actions: ['reportSpentBudget', 'forgetTrouble'],
        },
        { guard: 'startsToLoop', actions: ['warnOfLoop', 'markWarned'] },
      ],
      on: {
        RECONSIDER: { description: 'The last call has been charged.', target: 'queued' },
        GRANTED: [
          {
            guard: or(['windowIsFull', 'reachedTheUsersSize', 'historyCostsMoreThanASummary']),
            target: 'calling.compacting',
            actions: withEvent('hold'),
          },
          { target: 'calling.thinking', actions: withEvent('hold') },
        ],
      },
    },

    calling: {
      description: 'A model call is in flight. It is paid for however it ends.',
      initial: 'thinking',
      exit: ['pay', 'chargeTask', 'release'],
      on: {
        LOST: 'queued',
        INTERRUPT: { actions: 'abortCall' },
        STOP: { target: '.stopping', actions: 'abortCall' },
        FAULTED: [
          { guard: withEvent('wasCutByTheHost'), target: 'queued' },
          {
            guard: and(['isTemporary', 'canWaitLonger']),
            target: 'backing_off',
            actions: [withEvent('announceWait'), withEvent('countWait')],
          },
          {
            guard: withEvent('isTemporary'),
            target: 'queued',
            actions: pauseFor('outage'),
          },
          {
            guard: withEvent('showsLowerLimits'),
            target: 'queued',
            actions: withEvent('learnLimits'),
          },
          {
            guard: and([
              or(['isOverflow', and(['isInvalidRequest', 'hasAHistory'])]),
              'instructionsFit',
              'hasASetbackLeft',
            ]),
            target: 'queued',
            actions: ['endTrial', 'countSetback', 'planCompaction'],
          },
          {
            guard: and(['isOverflow', 'windowIsInDoubt']),
            target: 'queued',
            actions: pauseFor('window'),
          },
          {
            guard: and(['isCutOff', 'mayTryALongerReply']),
            target: 'queued',
            actions: ['countSetback', 'allowLongerReply', 'askForSmallerSteps'],
          },
          {
            guard: and(['isRefusal', 'isTheLead']),
            target: 'queued',
            actions: pauseFor('refusal'),
          },
          {
            guard: or(['isRefusal', 'isOverflow', 'isCutOff']),
            target: 'resting',
            actions: [withEvent('reportFailure'), 'endTrial', 'forgetTrouble'],
          },
          { target: 'queued', actions: pauseFor('account') },
        ],
      },
      states: {
        thinking: {
          description:
            'Waits for the reply. A partial reply is never stored, and its tool calls never run.',
          entry: ['readMail', 'keepMessages', 'countMail', 'callModel'],
          on: {
            REPLIED: [
              {
                description: 'The server dropped part of the prompt, so its reply is discarded.',
                guard: and(['windowIsInDoubt', 'promptWasCut']),
                target: '#turn.queued',
                actions: [withEvent('pauseForWindow'), 'markBlocked'],
              },
              {
                guard: and(['keepsLooping', or(['callsTools', 'modelPaused'])]),
                target: '#turn.resting',
                actions: ['reportLoop', 'markLooped', 'forgetTrouble'],
              },
              {
                guard: withEvent('callsTools'),
                target: '#turn.acting',
                actions: [withEvent('storeReply'), withEvent('takeReply')],
              },
              {
                guard: withEvent('modelPaused'),
                target: '#turn.queued',
                actions: [withEvent('storeReply'), withEvent('takeReply')],
              },
              {
                target: '#turn.resting',
                actions: [withEvent('storeReply'), withEvent('reportEnd'), withEvent('takeReply')],
              },
            ],
          },
        },
        compacting: {
          description:
            'The conversation is shortened, by a summary or by cutting. The short one replaces it only once it gets a reply.',
          entry: 'summarise',
          on: {
            COMPACTED: {
              target: '#turn.queued',
              actions: [withEvent('keepSummary'), withEvent('beginTrial')],
            },
          },
        },
        stopping: {
          description: 'The call is being aborted. Its result is used only to count its cost.',
          on: {
            STOP: { description: 'Already stopping.' },
            REPLIED: { target: '#turn.resting', actions: 'reportStop' },
            COMPACTED: { target: '#turn.resting', actions: 'reportStop' },
            FAULTED: { target: '#turn.resting', actions: 'reportStop' },
            LOST: { target: '#turn.resting', actions: 'reportStop' },
          },
        },
      },
    },

    backing_off: {
      description: 'Waits before trying the provider again.',
      after: { backoff: 'queued' },
    },

    acting: {
      description:
        "Runs the reply's tool calls in order, with reads side by side. complete_task and fail_task run last.",
      initial: 'running',
      entry: 'keepCalls',
      exit: 'forgetCalls',
      always: [
        { guard: 'canStartACall', actions: ['startCalls', 'markStarted'] },
        { guard: 'allAreAnswered', target: 'queued' },
      ],
      on: {
        ANSWER: {
          guard: withEvent('isForAnOpenCall'),
          target: '.running',
          actions: [withEvent('storeResult'), withEvent('countBytes'), withEvent('markAnswered')],
        },
        INTERRUPT: { actions: ['cancelCalls', 'dropQueue'] },
        STOP: {
          target: 'resting',
          actions: ['cancelCalls', 'answerOpenCalls', 'forgetTrouble', 'reportStop'],
        },
      },
      states: {
        running: {
          description: 'Each call gets exactly one result.',
          on: { WAIT: { target: 'waiting', actions: [withEvent('noteWait'), 'passOnMailNotice'] } },
        },
        waiting: {
          description: 'A tool call waits for a decision. Urgent mail can end the wait.',
          on: { MAIL_WAITING: { actions: 'passOnMailNotice' } },
        },
      },
    },

    closed: { description: "A subagent's one turn is over.", type: 'final' },
  },
});
