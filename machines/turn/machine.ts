import { and, or, withEvent } from '../shared/with-event.ts';
import { NO_BATCH } from './batch.ts';
import { NO_WAITS } from './cache-lifetime.ts';
import { DEFAULT_MAX_TOKENS } from './next-call.ts';
import { NO_LOOP } from './progress.ts';
import { NOTHING_RESENT } from './resending.ts';
import { actingSetup } from './acting.ts';
import { NOTHING_COUNTED } from './window.ts';
import type { Trouble } from './wording.ts';

/** The conversation stays whole, and the call is made again after a resume. */
function pauseFor<const Reason extends Trouble>(reason: Reason) {
  return [withEvent('pauseRun', reason), 'markBlocked', 'endTrial', 'forgetTrouble'] as const;
}

export const turnMachine = actingSetup.createMachine({
  id: 'turn',
  description: 'The agent loop, the same for the Lead, a teammate and a subagent.',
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
      description: 'Whatever was refused may work now, so it is tried again as it was.',
      actions: ['endTrial', 'forgetLimits'],
    },
    STOP: { target: '.resting', actions: ['forgetTrouble', 'reportStop'] },
  },

  states: {
    resting: {
      description: 'Costs nothing. Results that are not yet sent go out with the next request.',
      on: {
        WAKE: 'queued',
        RESTART: { actions: [withEvent('restart'), withEvent('resetLength')] },
        CLOSE: 'closed',
      },
    },

    queued: {
      description: 'In line at the limiter. Mail is read at the last moment.',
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
      description: 'A model call is in flight. Whatever becomes of it, it is paid for.',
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
          description: 'Only a whole reply is stored, and only its calls are run.',
          entry: ['readMail', 'keepMessages', 'countMail', 'callModel'],
          on: {
            REPLIED: [
              {
                description: 'It answers a prompt that the agent never gave.',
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
            'A summary, or a cut tail, makes a shorter conversation. That is kept once it gets a reply.',
          entry: 'summarise',
          on: {
            COMPACTED: {
              target: '#turn.queued',
              actions: [withEvent('keepSummary'), withEvent('beginTrial')],
            },
          },
        },
        stopping: {
          description: 'The call is cut short. Its outcome only settles its spend.',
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
      description: 'Waits out a fault, visibly and for a bounded time.',
      after: { backoff: 'queued' },
    },

    acting: {
      description: 'Calls take effect in order, and reads overlap. Ending the task comes last.',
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
          description: 'A call waits for a decision. It holds no slot, and mail can end the wait.',
          on: { MAIL_WAITING: { actions: 'passOnMailNotice' } },
        },
      },
    },

    closed: { description: "A subagent's one turn is over.", type: 'final' },
  },
});
