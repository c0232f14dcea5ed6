import { brokenFilesOf, needsRecheck } from '../merge-queue/done-files.ts';
import { hasUsersRequest, testsChangedOf } from '../merge-queue/select.ts';
import { LEAD, listed } from '../shared/addresses.ts';
import { costSoFar } from '../shared/ledger.ts';
import {
  all,
  hostRequestsOf,
  nextRequestId,
  noteOf,
  questionsOf,
  tagged,
  the,
} from '../shared/select.ts';
import { type Settings, waitsForAPerson } from '../shared/settings.ts';
import { isIn, stateOf, type View } from '../shared/view.ts';
import { droppedFailuresOf } from '../task/select.ts';
import type { RunEvent, RunFacts } from './types.ts';

export function tipVerdict(view: View): RunFacts['tip'] {
  const check = noteOf(view, 'settings')?.check ?? null;
  const { tipCheck, stop } = the(view, 'merge-queue').context;

  if (check === null) return 'no check';
  if (tipCheck?.command !== check || (stop === 'overdue' && !tipCheck.isFinal)) return 'unknown';
  return tipCheck.passed ? 'green' : 'red';
}

function hasFinalVerdict(view: View): boolean {
  const queue = the(view, 'merge-queue');
  const { tipCheck, stop } = queue.context;
  const tip = tipVerdict(view);
  const isFinal = tip === 'no check' || (tip !== 'unknown' && tipCheck?.isFinal === true);

  return stateOf(queue) === 'idle' && ((isFinal && !needsRecheck(view)) || stop === 'overdue');
}

function reviewRoundOf(view: View): number | null {
  const { tip } = the(view, 'merge-queue').context;
  const { round = 0, commit } = noteOf(view, 'review') ?? {};
  const isNew = tip !== commit && tip !== the(view, 'run').context.base;

  return noteOf(view, 'settings')?.review && isNew ? round + 1 : null;
}

function looseEnds(view: View): RunFacts['loose'] {
  const tasks = (['failed', 'skipped', 'pending', 'blocked'] as const).flatMap((state) =>
    all(view, 'task', listed.tasksIn(state)).map(({ context }) => ({ id: context.id, state })),
  );
  return { tasks, redOutput: noteOf(view, 'redTip') ?? '' };
}

function meansOf(settings: Settings | undefined): string {
  const {
    setup,
    env = [],
    forward = [],
    allow,
    sandbox,
    checkTimeoutMs,
    mayChange = [],
  } = settings ?? {};
  return JSON.stringify([setup, env, forward, allow, sandbox, checkTimeoutMs, mayChange]);
}

function isUndecided(view: View, host: string): boolean {
  return !hostRequestsOf(view, host).some((request) => isIn(request, 'pending', 'denied'));
}

export function nobodyCanMove(view: View): boolean {
  const { now, later } = view.inbox(LEAD);
  const leadWillRead = noteOf(view, 'settings')?.lead === 'model' && now + later > 0;

  return (
    tagged(view, 'moving').length === 0 && stateOf(the(view, 'lead')) === 'IDLE' && !leadWillRead
  );
}

export function runFacts(view: View, _context: unknown, event: RunEvent): RunFacts {
  const settings = noteOf(view, 'settings');
  const lead = the(view, 'lead');
  // It changes with every model call. While the run does not read it, it is not asked again.
  const ledger = () => the(view, 'limiter').context.ledger;
  const count = (state: Parameters<typeof listed.tasksIn>[0]) =>
    view.under(listed.tasksIn(state)).length;

  const hasModelLead = settings?.lead === 'model';
  const nothingMoves = tagged(view, 'moving').length === 0;
  const isStill = nobodyCanMove(view);
  const endsByItself = settings?.ending === 'automatic';
  const completed = count('completed') + count('unchanged');
  const unanswerable =
    settings && !waitsForAPerson(settings) ? (questionsOf(view)[0] ?? null) : null;
  const asking = tagged(view, 'asking');

  return {
    settings: ['ADOPT', 'ALLOW', 'REQUIRE_REVIEW'].includes(event.type) ? settings : undefined,
    rules: noteOf(view, 'rules'),
    endsByItself,
    hasModelLead,
    leadFailed: lead.context.failed,
    leadGaveUp: lead.context.hasGivenUp === true,
    isStill,
    isDeserted: nothingMoves && tagged(view, 'present').length === 0 && ledger().inFlight === 0,
    unanswerable,
    question: unanswerable ? noteOf(view, 'question', unanswerable) : undefined,
    asking,
    askingForHosts: asking.filter((address) => view.under(listed.hostRequests).includes(address)),
    hostRequestId:
      event.type === 'HOST_REFUSED' && isUndecided(view, event.host) ? nextRequestId(view) : null,
    checkHasNewMeans:
      (event.type === 'RESUME' || event.type === 'CONTINUE') &&
      meansOf(event.settings) !== meansOf(settings),
    branchIsChanging: hasUsersRequest(view),
    earlier:
      event.type === 'CONTINUE'
        ? {
            teammates: all(view, 'teammate').map(({ context }) => context.name),
            reviews: noteOf(view, 'review')?.round ?? 0,
          }
        : undefined,
    turns: ['RESUME', 'CONTINUE'].includes(event.type) ? view.under(listed.chart('turn')) : [],
    listeners: tagged(view, 'listening'),
    present: tagged(view, 'present'),
    hasFinalVerdict: hasFinalVerdict(view),
    doneFilesHold: !needsRecheck(view) && brokenFilesOf(view).length === 0,
    isInherited: the(view, 'merge-queue').context.tipCheck?.isInherited ?? false,
    reviewRound: reviewRoundOf(view),
    testsChanged: nothingMoves ? testsChangedOf(view) : [],
    tip: tipVerdict(view),
    tipCommit: the(view, 'merge-queue').context.tip,
    tasks: {
      completed,
      unfinished: view.under(listed.chart('task')).length - completed - count('cancelled'),
      unclaimed: count('pending') + count('blocked'),
      dropped: nothingMoves ? droppedFailuresOf(view) : [],
    },
    loose: isStill && endsByItself ? looseEnds(view) : { tasks: [], redOutput: '' },
    get cost() {
      return costSoFar(ledger());
    },
  };
}
