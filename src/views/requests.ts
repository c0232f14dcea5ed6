import { approvalFacts } from '../../machines/approval/facts.ts';
import type { ApprovalEvent } from '../../machines/approval/types.ts';
import { planRequestId } from '../../machines/plan-gate/select.ts';
import { needsDecision } from '../../machines/run/wording.ts';
import { at } from '../../machines/shared/addresses.ts';
import type { Charts, TopState } from '../../machines/shared/charts.ts';
import type { Question } from '../../machines/shared/events.ts';
import { all, find, noteOf, questionsOf, settingsOf, the } from '../../machines/shared/select.ts';
import { stateOf, type View } from '../../machines/shared/view.ts';

export type RequestStatus = Question & {
  id: string;
  state: TopState<Charts['approval']['value']>;
  from: string;
  /** Who is meant to decide. The user may always decide in the Lead's place. */
  reviewer: 'lead' | 'user';
};

/** Every proposal and permission request so far, and the plans that are under review. */
export function requestsOf(view: View): RequestStatus[] {
  const approvals = all(view, 'approval').flatMap((approval): RequestStatus[] => {
    const { id, caller } = approval.context;
    const question = noteOf(view, 'question', id);
    const state = stateOf(approval);
    return question ? [{ id, ...question, state, from: caller.agent, reviewer: 'user' }] : [];
  });

  const plans = all(view, 'plan-gate')
    .filter((gate) => stateOf(gate) === 'pending')
    .map(
      ({ context }): RequestStatus => ({
        id: planRequestId(context),
        kind: 'plan',
        plan: noteOf(view, 'plan', context.task) ?? '',
        state: 'pending',
        from: context.owner,
        reviewer: context.reviewer,
      }),
    );

  return [...approvals, ...plans];
}

export function awaitsTheUser({ state, reviewer }: RequestStatus): boolean {
  return state === 'pending' && reviewer === 'user';
}

const ALL_DECIDED = 'No request waits for you any more. Go on with `partitur resume`.';

/** A user who gave `--team` may not expect a question, least of all after `continue`. */
function teamAdvice(view: View, id: string, question: Question | undefined): string {
  const { team } = settingsOf(view);
  const approval = find(view, at.approval(id));
  if (question?.kind !== 'team' || team === 0 || !approval) return '';

  const event = { type: 'RECONSIDER' } as ApprovalEvent;
  const { headcountLeft } = approvalFacts(view, approval.context, event);
  const needed = team - headcountLeft + question.members.length;
  // The user's own protocol may ask though --team covers the proposal.
  if (needed <= team) return '';

  return ` Or run \`partitur resume --team ${needed}\`: --team, which \`continue\` takes too, counts all teammates of the run, even those who have left.`;
}

/** Why the run is paused. A pause for a decision outlasts it, so its words follow the requests. */
export function pauseOf(view: View) {
  const { pause } = the(view, 'run').context;
  if (pause?.reason !== 'approval') return pause;

  const [id] = questionsOf(view);
  if (!id) return { ...pause, message: ALL_DECIDED };

  const question = noteOf(view, 'question', id);
  return { ...pause, message: needsDecision(id, question) + teamAdvice(view, id, question) };
}
