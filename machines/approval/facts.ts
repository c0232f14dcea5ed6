import { listed, USER } from '../shared/addresses.ts';
import { all, find, noteOf, settingsOf, the } from '../shared/select.ts';
import { waitsForAPerson } from '../shared/settings.ts';
import { stateOf, type View } from '../shared/view.ts';
import { membersOf } from './select.ts';
import type { ApprovalContext, ApprovalEvent, ApprovalFacts } from './types.ts';

/** Everyone who was spawned, and everyone who still may be. */
function headcount(view: View): number {
  return all(view, 'approval', listed.proposals).reduce((sum, approval) => {
    const { context } = approval;
    return sum + (stateOf(approval) === 'granted' ? membersOf(context) : context.spawned).length;
  }, 0);
}

export function approvalFacts(
  view: View,
  context: ApprovalContext,
  event: ApprovalEvent,
): ApprovalFacts {
  const settings = settingsOf(view);
  const letters = event.type === 'MAIL_WAITING' ? view.inbox(context.caller.agent).letters : [];

  const name = event.type === 'SPAWN' ? event.name : '';
  const role = membersOf(context).find((member) => member.name === name)?.role ?? '';
  const question = event.type === 'ASK' ? event.question : noteOf(view, 'question', context.id);

  return {
    operation: question?.kind === 'permission' ? question.operation : '',
    headcountLeft: settings.team - headcount(view),
    commands: {
      setup: settings.setup,
      check: settings.check,
      detected: settings.detected,
      without: settings.without,
    },
    someoneWillAnswer: waitsForAPerson(settings),
    fromUser: letters.filter(({ from, type }) => from === USER && type === 'message'),
    isAskedToStop: letters.some(({ type }) => type === 'shutdown_request'),
    nameIsFree: !find(view, listed.named(name)),
    runTakesMembers: the(view, 'run').context.ending === null,
    nextSlot: view.under(listed.chart('teammate')).length + 1,
    model: noteOf(view, 'role', role)?.model ?? settings.model,
  };
}
