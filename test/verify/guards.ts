import { permission } from '../../src/verify/scenarios/control.ts';
import { merge } from '../../src/verify/scenarios/work.ts';
import { bash, FAIL } from '../../src/verify/surroundings/calls.ts';

/** A third retry takes more disturbances than `merge` allows, unless the task always fails. */
const hopeless = {
  ...merge,
  tasks: merge.tasks.slice(0, 1),
  work: [FAIL],
  git: [],
  commands: undefined,
};

/** The whole of `permission` takes seconds to come to two requests and a grant for a pattern. */
const twoRequests = {
  ...permission,
  mischief: (agent) => (agent === 'ann' ? [[bash('make')]] : []),
  strays: undefined,
  crashes: false,
};

/** The rules judge only the checks that a model named. */
const leadsCheck = { ...hopeless, work: [], staffedByLead: true };

const THROWS = 'the charts come to rest and never throw';

/** The guards that uphold a guarantee: the scenario that shows it, and what breaks without them. */
export const SAFETY = {
  'run.isTheUser': ['mail', 'guarantee 3:'],
  'run.isPrepared': ['shutdown', 'guarantee 16:'],
  'run.nobodyCanMove': ['merge', 'guarantee 12:'],
  'run.tipIsChecked': ['mail', 'guarantee 16:'],
  'run.hostIsUndecided': ['host', 'guarantee 28:'],
  'run.everyoneHasStopped': ['shutdown', 'guarantee 16:'],

  'lead.isOnlyANotice': ['mail', 'guarantee 6:'],
  'lead.hasUrgentMail': ['claim', 'guarantee 6:'],
  'lead.hasUnreadMail': ['claim', 'guarantee 6:'],
  'lead.isTheUser': ['mail', 'guarantee 3:'],

  'teammate.isQuiet': ['mail', 'guarantee 6:'],
  'teammate.hasAPlanGate': ['plan', 'guarantee 14:'],
  'teammate.callerIsInCharge': ['shutdown', 'guarantee 3:'],

  'turn.isForAnOpenCall': ['shutdown', 'guarantee 21:'],
  'turn.allAreAnswered': ['claim', 'guarantee 21:'],

  'call.toolIsOffered': ['claim', 'guarantee 3:'],
  'call.onlyReadsTheRun': ['plan', 'guarantees 9 and 10:'],
  'call.holdsALease': ['mail', 'guarantees 9 and 10:'],
  'call.roleAllowsTool': ['permission', 'guarantee 3:'],
  'call.mayWrite': ['plan', 'guarantees 9 and 10:'],
  'call.planGateIsOpen': ['plan', 'guarantee 14:'],
  'call.rulesAllow': ['permission', 'guarantee 17:'],
  'call.grantMatches': ['permission', 'guarantee 17:'],

  'subagent.callerIsAMember': ['mail', 'guarantee 3:'],

  'task.prerequisitesAreCompleted': ['merge', 'guarantee 8:'],
  'task.claimantHasTheRole': ['claim', 'guarantee 8:'],
  'task.claimantHasTheAccess': ['claim', 'guarantee 8:'],
  'task.claimantIsFree': ['claim', 'guarantee 8:'],
  'task.isFromTheOwner': ['claim', 'guarantee 8:'],
  'task.isReadOnly': ['claim', 'guarantee 11:'],
  'task.isWorthMerging': ['merge', 'guarantee 11:'],
  'task.planGateIsOpen': ['plan', 'guarantee 14:'],
  'task.hasATryLeft': ['merge', 'guarantee 12:'],
  'task.hasARetryLeft': [hopeless, 'guarantee 12:'],

  'plan-gate.isFromTheOwner': ['plan', 'guarantee 15:'],
  'plan-gate.isFromTheReviewer': ['plan', 'guarantee 3:'],
  'plan-gate.approves': ['plan', 'guarantee 15:'],

  'shutdown.isFromTheAddressee': ['shutdown', 'guarantee 15:'],
  'shutdown.approves': ['shutdown', 'guarantee 15:'],
  'shutdown.mayBeRejected': ['shutdown', 'guarantee 15:'],
  'shutdown.outranksTheLead': ['shutdown', 'guarantee 15:'],

  'approval.isTheUsersOwnProposal': ['claim', 'guarantee 1:'],
  'approval.isCoveredInAdvance': ['claim', 'guarantee 1:'],
  'approval.isFromTheUser': ['permission', 'guarantee 3:'],
  'approval.approves': ['claim', 'guarantee 1:'],
  'approval.callerIsInCharge': ['claim', 'guarantee 3:'],
  'approval.allowsThePattern': ['permission', 'guarantee 28:'],
  'approval.offeredThisRule': [twoRequests, 'guarantee 17:'],
  'approval.runIsClosing': ['host', 'guarantee 28:'],
  'approval.namesThisMember': ['claim', THROWS],
  'approval.nameIsFree': ['claim', THROWS],
  'approval.runTakesMembers': ['shutdown', 'guarantee 16:'],

  'merge-queue.rulesAllowTheChecks': [leadsCheck, 'guarantee 17:'],
  'merge-queue.attemptsAreCurrent': ['merge', 'guarantee 11:'],
  'merge-queue.taskChecksPassed': ['merge', 'guarantee 11:'],
  'merge-queue.tipStaysGreen': ['merge', 'guarantee 24:'],
  'merge-queue.redTipGetsNoWorse': ['ratchet', 'guarantee 24:'],
  'merge-queue.baseTestsStillPass': ['verdict', 'guarantee 24:'],

  'final-review.isFromTheReviewer': ['review', 'guarantee 3:'],

  'limiter.hasAFreeSlot': ['mail', 'guarantee 18:'],
  'limiter.nothingIsInFlight': ['crash', 'guarantee 18:'],
  'limiter.hasNoDeadline': ['crash', 'guarantee 18:'],
  'limiter.worstCaseFits': ['crash', THROWS],

  'board.callerIsInCharge': ['claim', 'guarantee 3:'],
  'board.graphIsSound': ['claim', THROWS],
  'board.fitsTheTaskCap': ['claim', 'guarantee 18:'],
  'board.checksArePermitted': ['claim', 'guarantee 17:'],

  'team.callerIsInCharge': ['claim', 'guarantee 3:'],
  'team.callerIsAMember': ['mail', 'guarantee 3:'],
  'team.namesAreUsable': ['claim', 'guarantee 2:'],
  'team.recipientCanRead': ['mail', 'guarantee 5:'],
};

/**
 * The rest choose among courses that are all permitted. Forced to true, they refuse more, retry
 * for longer, or cost calls and progress. Many then fail the checker too, but no test requires it.
 */
export const NOT_SAFETY = {
  run: [
    'wasClosing',
    'cannotWait',
    'hasChatter',
    'talksInCircles',
    'endsByItself',
    'needsAnAbsentPerson',
    'someoneAwaitsAReply',
    'tipIsRed',
    'tipHasNewFailures',
    'leadWasTold',
    'droppedAFailure',
    'reviewIsDue',
    'hasUnfinishedTasks',
    'leadHasAChanceLeft',
    'hasLandedWork',
    'endedInCircles',
    'nobodyTookTheRest',
    'wasCutShort',
    'hasCompletedTasks',
    'leadBrokeDown',
  ],
  lead: [
    'isAModel',
    'hasAGoal',
    'needsTheLead',
    'noTeammateCanMove',
    'leftAPlanUnreviewed',
    'onlyTalked',
    'nobodyWatches',
    'wasAskedBefore',
  ],
  teammate: [
    'hasAFirstTask',
    'ownsATask',
    'hasUrgentMail',
    'planIsUnderReview',
    'justAskedSomeone',
    'hasAReminderLeft',
  ],
  turn: [
    'windowIsFull',
    'taskBudgetIsSpent',
    'callsTools',
    'modelPaused',
    'wasCutByTheHost',
    'isTemporary',
    'isOverflow',
    'isInvalidRequest',
    'isCutOff',
    'isRefusal',
    'hasWorkedBefore',
    'hasASetbackLeft',
    'canWaitLonger',
    'canStartACall',
    'repeatsAFailingCall',
  ],
  call: [
    'hasSideEffects',
    'needsARule',
    'rulesDeny',
    'sandboxIsMissing',
    'someoneWillAnswer',
    'userDeniesTool',
    'hasPreHook',
    'hasPostHook',
    'hookAgrees',
    'hookAsks',
    'hookStopsTheRun',
    'toolSucceeded',
  ],
  task: [
    'aPrerequisiteIsLost',
    'isDeeper',
    'claimantMustPlan',
    'isBesideAFailure',
    'ownerHasUnreadOrders',
    'needsConfirming',
    'wasStopped',
    'ranIntoAConflict',
    'worktreeIsLost',
    'ownerHasLeft',
    'isToFail',
    'isToBeCancelled',
  ],
  'plan-gate': ['hasAReminderLeft', 'ownerIsAddressed', 'theUserReviews'],
  shutdown: ['runIsClosing'],
  approval: [
    'isForAHost',
    'isDeniedByDefault',
    'isAProposal',
    'askerIsAddressed',
    'isTheLastMember',
  ],
  'merge-queue': [
    'runIsActive',
    'tipIsUnchecked',
    'tipIsRed',
    'hasSubmissions',
    'moreAreComing',
    'mergedSomething',
    'aModelNamedACheck',
    'hasSeveralSuspects',
    'finalVerdictIsDue',
    'failsAnew',
    'timedOut',
    'timedOutBefore',
    'checksMayDelayTheStop',
    'stopIsOverdue',
  ],
  'final-review': ['hasObjections', 'leadHasARoundLeft', 'wasReminded'],
  limiter: ['someoneIsInLine', 'paidWorkIsUnderWay', 'timeIsHeldBack', 'wasServed', 'hasTimeLeft'],
  team: ['isTheUser'],
  board: ['onlyAddsTerms', 'aTaskFitsAnIdleTeammate', 'someoneIsLooking'],
};
