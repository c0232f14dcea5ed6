export const PLAN_NOW_REQUIRED =
  'The Lead wants a plan for your task. Call submit_plan; you cannot change anything until it is approved.';

export const NEVER_REVIEWED = 'The Lead never reviewed the plan for this task.';

export const STILL_PENDING = {
  decision: 'pending',
  next: 'Read your mail. The decision will come as mail too; until then you cannot change anything. To wait for it, end your turn.',
};

export function review(approved: boolean, feedback: string | null) {
  return approved
    ? { decision: 'approved', feedback }
    : { decision: 'rejected', feedback, next: 'Revise the plan and call submit_plan again.' };
}

export function reviewReminder(owner: string): string {
  return `${owner} is still waiting. Call review_plan with this request's id, or the task will fail.`;
}
