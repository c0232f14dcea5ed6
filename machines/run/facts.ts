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
import type { RunEvent, RunFacts } from './types.ts';

export function tipColour(view: View): RunFacts['tip'] {
  const check = noteOf(view, 'settings')?.check ?? null;
  const { tipCheck } = the(view, 'merge-queue').context;

  if (check === null) return 'no check';
  if (tipCheck?.command !== check) return 'unknown';
  return tipCheck.passed ? 'green' : 'red';
}

function looseEnds(view: View): RunFacts['loose'] {
  const tasks = (['failed', 'skipped', 'pending', 'blocked'] as const).flatMap((state) =>
    all(view, 'task', listed.tasksIn(state)).map(({ context }) => ({ id: context.id, state })),
  );
  return { tasks, redOutput: noteOf(view, 'redTip') ?? '' };
}

function meansOf(settings: Settings | undefined): string {
  const { setup, env = [], forward = [], allow, sandbox } = settings ?? {};
  return JSON.stringify([setup, env, forward, allow, sandbox]);
}

function isUndecided(view: View, host: string): boolean {
  return !hostRequestsOf(view, host).some((request) => isIn(request, 'pending', 'denied'));
}

export function runFacts(view: View, _context: unknown, event: RunEvent): RunFacts {
  const settings = noteOf(view, 'settings');
  const lead = the(view, 'lead');
  const { ledger } = the(view, 'limiter').context;
  const { now, later } = view.inbox(LEAD);
  const count = (state: Parameters<typeof listed.tasksIn>[0]) =>
    view.under(listed.tasksIn(state)).length;

  const hasModelLead = settings?.lead === 'model';
  const nothingMoves = tagged(view, 'moving').length === 0;
  const isStill = nothingMoves && stateOf(lead) === 'IDLE' && !(hasModelLead && now + later > 0);
  const endsByItself = settings?.ending === 'automatic';
  const completed = count('completed');
  const unanswerable =
    settings && !waitsForAPerson(settings) ? (questionsOf(view)[0] ?? null) : null;
  const asking = tagged(view, 'asking');

  return {
    settings: event.type === 'ADOPT' || event.type === 'ALLOW' ? settings : undefined,
    rules: noteOf(view, 'rules'),
    endsByItself,
    hasModelLead,
    leadFailed: lead.context.failed,
    isStill,
    isDeserted: nothingMoves && tagged(view, 'present').length === 0 && ledger.inFlight === 0,
    unanswerable,
    question: unanswerable ? noteOf(view, 'question', unanswerable) : undefined,
    asking,
    askingForHosts: asking.filter((address) => view.under(listed.hostRequests).includes(address)),
    hostRequestId:
      event.type === 'HOST_REFUSED' && isUndecided(view, event.host) ? nextRequestId(view) : null,
    checkHasNewMeans: event.type === 'RESUME' && meansOf(event.settings) !== meansOf(settings),
    listeners: tagged(view, 'listening'),
    present: tagged(view, 'present'),
    queueIsIdle: stateOf(the(view, 'merge-queue')) === 'idle',
    tip: tipColour(view),
    tipCommit: the(view, 'merge-queue').context.tip,
    tasks: {
      completed,
      unfinished: view.under(listed.chart('task')).length - completed - count('cancelled'),
      unclaimed: count('pending') + count('blocked'),
    },
    loose: isStill && endsByItself ? looseEnds(view) : { tasks: [], redOutput: '' },
    cost: costSoFar(ledger),
  };
}
