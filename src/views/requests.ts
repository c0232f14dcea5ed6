import { planRequestId } from '../../machines/plan-gate/select.ts';
import type { Charts, TopState } from '../../machines/shared/charts.ts';
import type { Question } from '../../machines/shared/events.ts';
import { all, noteOf } from '../../machines/shared/select.ts';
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
